// Whether the body holds anything that could be seen. A background behind an
// empty application root is not content.
(() => {
  const drawn = "img, svg, canvas, video, iframe, object, embed, input, select, textarea, button, progress, meter";

  /** @param {Element} element */
  const decorated = (element) => {
    const style = getComputedStyle(element);
    return style.backgroundImage !== "none" || style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.borderTopWidth !== "0px";
  };

  /** @param {Element} element */
  const shows = (element) => {
    const { width, height } = element.getBoundingClientRect();
    if (width === 0 || height === 0 || !element.checkVisibility({ visibilityProperty: true })) return false;
    const backdrop = width >= innerWidth && height >= innerHeight;
    const text = element.shadowRoot && element.shadowRoot.textContent?.trim();
    return element.matches(drawn) || Boolean(text) || (!backdrop && decorated(element));
  };

  /** @type {(root: ParentNode) => boolean} */
  const anyShows = (root) => [...root.querySelectorAll("*")].some((e) => shows(e) || (e.shadowRoot && anyShows(e.shadowRoot)));

  return !document.body || document.body.innerText.trim() !== "" || anyShows(document.body);
})();
