// Finds what a step of a visit names, as a person would: by the words that show.
(() => {
  /** @param {string | null | undefined} text */
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

  // What a dev server lays over a page is no part of it, and may quote its source.
  const own = ":not(nextjs-portal, vite-error-overlay, astro-dev-toolbar)";

  /** @type {(root: ParentNode) => any[]} */
  const within = (root) => [...root.querySelectorAll(own)].flatMap((e) => (e.shadowRoot ? [e, ...within(e.shadowRoot)] : [e]));

  /** @param {Element} e */
  const visible = (e) => e.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && e.getClientRects().length > 0;

  /** @param {string} selector */
  const shown = (selector) => within(document).filter((e) => e.matches(selector) && visible(e));

  const controls = "a[href], button, summary, label, [onclick], [role=button], [role=link], [role=tab], [role=menuitem], [role=option], [role=checkbox], [role=switch], " +
    "input:is([type=submit], [type=button], [type=reset], [type=image], [type=checkbox], [type=radio])";
  const fields = "textarea, select, [contenteditable], input:not([type=submit], [type=button], [type=reset], [type=image], [type=checkbox], [type=radio], [type=file])";

  /** @type {(e: any) => string[]} */
  const namesOf = (e) => {
    const labels = [...(e.labels ?? []), ...tidy(e.getAttribute("aria-labelledby")).split(" ").map((id) => document.getElementById(id))];
    const itself = e.matches(fields) ? [e.placeholder, e.name, e.id] : [e.innerText, e.textContent, e.matches("input") ? e.value : "", e.querySelector("img")?.alt];
    const said = labels.map((label) => label?.innerText?.replace(e.matches("select") ? e.innerText : "", ""));
    return [e.getAttribute("aria-label"), ...said, ...itself, e.title, e.alt].map(tidy).filter(Boolean);
  };

  /**
   * Whether text has wanted in it. A number must be whole: "5" is not in "50" or "5.99".
   * @param {string} text
   * @param {string} wanted
   */
  const has = (text, wanted) => {
    const literal = wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return new RegExp((/^\d/.test(wanted) ? "(?<!\\d[.,]?)" : "") + literal + (/\d$/.test(wanted) ? "(?![.,]?\\d)" : "")).test(text);
  };

  /**
   * The first element with exactly that name, else with it in any case, else with it as a part.
   * @param {string} name
   * @param {any[][]} groups
   */
  const named = (name, ...groups) => {
    const lower = name.toLowerCase();
    /** @type {((text: string) => boolean)[]} */
    const tests = [(text) => text === name, (text) => text.toLowerCase() === lower, (text) => has(text.toLowerCase(), lower)];
    for (const test of tests) {
      for (const group of groups) {
        const found = group.find((e) => namesOf(e).some(test));
        if (found) return found;
      }
    }
  };

  /** The text that can be seen, as it is drawn and as it is written, and what the fields hold. */
  const texts = () => {
    const faded = within(document).filter((e) => e.checkVisibility() && getComputedStyle(e).opacity === "0" && e.innerText);
    const roots = [document.body, ...within(document).flatMap((e) => [...(e.shadowRoot?.children ?? [])].filter(visible))];
    const drawn = faded.reduce((text, e) => text.replace(e.innerText, ""), roots.map((e) => e?.innerText ?? "").join("\n"));
    const written = shown("body *").filter((e) => e.childElementCount === 0 && getComputedStyle(e).textTransform !== "none").map((e) => e.textContent);
    return [drawn, ...written, ...shown(fields).filter((e) => e.type !== "password").map((e) => e.value)].map(tidy);
  };

  return {
    /** @param {string} name */
    click(name) {
      const e = named(tidy(name), shown(controls), shown("body *").filter((e) => e.childElementCount === 0));
      if (!e) return { fault: "nothing on the page has that text" };
      if (e.matches(":disabled, [aria-disabled=true]")) return { fault: "it is disabled" };
      e.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = e.getClientRects()[0];
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      const top = e.getRootNode().elementFromPoint(x, y);
      return top && (e.contains(top) || top.contains(e) || top.closest("label")?.control === e) ? { x, y } : { fault: "something else covers it" };
    },

    /**
     * @param {string} label
     * @param {string} value
     */
    fill(label, value) {
      const e = named(tidy(label), shown(fields));
      if (!e) return { fault: "no field has that label" };
      if (e.matches(":disabled") || e.readOnly) return { fault: "it cannot be edited" };
      e.focus();
      if (e.isContentEditable) return document.execCommand("selectAll") && document.execCommand("insertText", false, value) ? {} : { fault: "it cannot be edited" };
      const option = e.matches("select") ? [...e.options].find((o) => tidy(o.text) === tidy(value) || o.value === value) : { value };
      if (!option) return { fault: "it has no such option" };
      // Frameworks watch the element's own property, and so would miss a plain assignment.
      Object.getOwnPropertyDescriptor(Object.getPrototypeOf(e), "value")?.set?.call(e, option.value);
      for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
      return {};
    },

    /** @param {string} wanted */
    expect: (wanted) => (texts().some((text) => has(text, tidy(wanted))) ? {} : { fault: "the page does not show that" }),

    describe() {
      /** @param {string} selector */
      const names = (selector) => [...new Set(shown(selector).map((e) => namesOf(e)[0]?.slice(0, 60)).filter(Boolean))].slice(0, 25);
      return { text: texts()[0].slice(0, 1200), controls: names(controls), fields: names(fields) };
    },
  };
})()
