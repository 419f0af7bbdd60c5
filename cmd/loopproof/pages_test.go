package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"loopproof/internal/testkit/testenv"
)

// siteChat is a conversation about a project that has only these files.
func siteChat(t *testing.T, files map[string]string) chat {
	c := newChat(t)
	c.person("git rm -qr . && echo node_modules > .gitignore")
	for name, text := range files {
		c.put(name, text)
	}
	c.person("git add -A && git commit -qm site")
	return c
}

// installBeside gives the project the node_modules in which a program is installed.
func (c chat) installBeside(program string) {
	testenv.Need(c.tb, program)
	file, _ := exec.LookPath(program)
	file, _ = filepath.EvalSymlinks(file)
	prefix, _, _ := strings.Cut(file, "/node_modules/")
	c.person(fmt.Sprintf("cp -R %q .", prefix+"/node_modules"))
}

// endsWithScreenshot wants a closing of at most four lines, the last of which names a picture.
func (c chat) endsWithScreenshot(words ...string) {
	c.tb.Helper()
	answer := c.hook("Stop", nil)
	c.has(answer.SystemMessage+answer.Reason, append(words, "!sent back")...)
	_, file, _ := strings.Cut(answer.SystemMessage, "Screenshot: ")
	data, _ := os.ReadFile(file)
	if _, err := png.Decode(bytes.NewReader(data)); err != nil || strings.Count(answer.SystemMessage, "\n") > 3 {
		c.tb.Fatalf("the screenshot: %v\n%s", err, answer.SystemMessage)
	}
}

func TestStyleIsShownByAPageThatLoadsIt(t *testing.T) {
	testenv.Need(t, "chromium")
	c := siteChat(t, map[string]string{
		"index.html": `<!doctype html><link rel="stylesheet" href="shop.css"><h1>Shop</h1><main></main><script type="module">
			if (location.hash === "#/admin") (await import("./pages/admin.js")).show(document.querySelector("main"))</script>`,
		"pages/admin.js": `export const show = (main) => { main.textContent = "Admin" }`,
		"shop.css":       "h1 { color: blue }", "print.css": "h1 { color: black }",
	})
	const claim = `; loopproof claim "it is done" --cite check:browser`

	c.prompt("Make it green.")
	c.agent("echo 'h1 { color: green }' > shop.css" + claim)
	c.endsWithScreenshot(provenTurn)

	c.prompt("Print it grey.")
	c.agent("echo 'h1 { color: grey }' > print.css" + claim)
	c.sentBack("No page loaded print.css", "--visit")
	c.ends("qualified", "no page loaded print.css")

	c.prompt("Count the drafts on the admin page.")
	c.write("pages/admin.js", "export const show = (main) => {\n  main.textContent = JSON.parse(localStorage.getItem('drafts')).length\n}")
	c.agent("true" + claim)
	c.sentBack("/#/admin: Uncaught TypeError", "(pages/admin.js:2)")
	// That a page loaded some logic does not show what the logic does.
	c.write("pages/admin.js", "export const show = (main) => { main.textContent = localStorage.length + ' drafts' }")
	c.sentBack("nothing_fails_on_base", "--expect")
}

func TestAChangedPageWithNoBrowserCheckIsNamed(t *testing.T) {
	c := newChat(t)
	c.prompt("Add gifts.")
	c.write("templates/gifts.html", "<h1>{{ gifts }}</h1>")
	c.agent(feature("gifts"))
	c.ends(provenTurn, "templates/gifts.html changed, and there is no browser check")

	c.prompt("Show the tips.")
	c.agent(touchShop + `; loopproof claim "tips show" --visit /tips`)
	c.sentBack("there are no pages to visit")
	c.has(c.agent(`loopproof claim "tips show" --withdraw`), "withdrawn")
	c.agent(feature("tips"))
	c.ends("unproven", "withdrawn while it did not hold")
}

func TestAVisitComesThroughTheInboxAndMCP(t *testing.T) {
	testenv.Need(t, "chromium")
	c := siteChat(t, map[string]string{"index.html": `<!doctype html><button>Greet</button>`})
	c.prompt("Say hello.")
	// Only the visit can notice the new function.
	c.write("index.html", `<!doctype html><button onclick="greet(this)">Greet</button><script src="greet.js"></script>`)
	c.write("greet.js", "function greet(button) {\n  button.after('Hello')\n}\n")
	sandbox := "LOOPPROOF_HOME=" + filepath.Join(c.dir, "index.html", "state")
	c.has(c.agent("loopproof claim greets --visit / --expect Hello --click Greet", sandbox), `recorded: the criterion "greets" visits /, expect "Hello", click "Greet"`)
	c.sentBack(`step 1 of the visit to /, expect "Hello", failed`, `The page showed: "Greet"`, "Screenshot: ")

	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "0"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: c.with("CLAUDE_CODE_SESSION_ID="+c.session).command("loopproof", "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	args := hookFields{"text": "greets", "visit": "/", "steps": []hookFields{{"click": "Greet"}, {"expect": "Hello"}}}
	if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "claim", Arguments: args}); err != nil || result.IsError {
		t.Fatalf("%+v, %v", result, err)
	}
	c.endsWithScreenshot(provenTurn, "Greets: the visit to / failed before this change, and passes now.")
}

func TestOnlyItsOwnFilesRerunTheEndToEndTests(t *testing.T) {
	testenv.Need(t, "npm")
	c := siteChat(t, map[string]string{
		"package.json": `{"scripts": {"test": "node --test cart.test.js", "e2e": "echo run >> \"$HOME/e2e\" && sh e2e/smoke.sh"}}`,
		"e2e/smoke.sh": "grep -q Shop index.html", "index.html": "<h1>Shop</h1>", "cart.js": "exports.gifts = false\n",
		"cart.test.js": `const test = require("node:test"), assert = require("node:assert"); test("loads", () => assert.ok(require("./cart.js")))` + "\n",
	})
	c.prompt("Add gifts, and say so.")
	c.write("index.html", "<h1>Shop</h1><p>Gifts</p>")
	c.write("cart.js", "exports.gifts = true\n")
	c.agent(`echo 'test("gifts", () => assert.ok(require("./cart.js").gifts))' >> cart.test.js; loopproof claim "it has gifts" --cite test:gifts`)
	c.ends(provenTurn, "the browser check")
	if runs := c.person(`cat "$HOME/e2e"`); runs != "run\n" {
		t.Errorf("the end-to-end tests logged %q", runs)
	}

	c.write("index.html", "<h1>Gifts</h1>")
	c.write("e2e/smoke.sh", "grep -q h1 index.html")
	c.ends("until you approve", "e2e/smoke.sh")
}

func TestPlaywrightLeavesYourServerAlone(t *testing.T) {
	t.Parallel()
	t.Run("defineConfig", func(t *testing.T) { runPlaywrightBesideAServer(t, `require("@playwright/test").defineConfig`) })
	t.Run("plain", func(t *testing.T) { runPlaywrightBesideAServer(t, "") })
}

func runPlaywrightBesideAServer(t *testing.T, wrapper string) {
	testenv.Need(t, "chromium", "npm")
	var requests atomic.Int32
	yours := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "<h1>Shop</h1>")
	}))
	t.Cleanup(yours.Close)
	chromium, _ := exec.LookPath("chromium")
	c := siteChat(t, map[string]string{
		"package.json": `{"scripts": {"test:e2e": "playwright test"}}`, "public/home.html": "<h1>Shop</h1>",
		"server.js": fmt.Sprintf(`require("http").createServer((_, r) => r.setHeader("content-type", "text/html").end(require("fs").readFileSync("public/home.html"))).listen(%d, "127.0.0.1")`,
			yours.Listener.Addr().(*net.TCPAddr).Port),
		"playwright.config.js": fmt.Sprintf(`module.exports = %s({timeout: 200000, use: {launchOptions: {executablePath: %q}},
			webServer: {command: "node server.js", url: %q, reuseExistingServer: !process.env.CI}})`, wrapper, cmp.Or(lightChromium(), chromium), yours.URL),
		"e2e/shop.spec.js": fmt.Sprintf(`const { test, expect } = require("@playwright/test")
			test("title", async ({ page }) => { await page.goto(%q); expect(await page.textContent("h1")).toBe("Shop") })`, yours.URL),
	})
	c.installBeside("playwright")
	c.put("public/home.html", "<h1>Shp</h1>")
	// It fails here and passes on the base, so each tree had a server of its own.
	out, exit := c.try("loopproof verify")
	if c.has(out, "Shp", "title passed on the base", "!already"); exit != 13 || requests.Load() != 0 {
		t.Errorf("exit %d, with %d requests to your server\n%s", exit, requests.Load(), out)
	}
}

const cartPage = `import { useState } from "react"
export default function Cart() {
  const [code, setCode] = useState("")
  const [off, setOff] = useState(0)
  return <main>
    <label>Coupon <input value={code} onChange={(e) => setCode(e.target.value)} /></label>
    <button onClick={() => setOff(%s)}>Apply</button>
    <p>{off}%% off</p>
  </main>
}
`

func TestAReactAppBesideItsDevServer(t *testing.T) {
	testenv.Need(t, "chromium", "npm")
	c := siteChat(t, map[string]string{
		"package.json":   `{"type": "module", "scripts": {"dev": "vite & node api.js"}}`,
		"vite.config.js": `import react from "@vitejs/plugin-react"; export default {plugins: [react()]}`,
		"index.html":     `<!doctype html><div id="root"></div><script type="module" src="/src/main.jsx"></script>`,
		"src/main.jsx": `import { createRoot } from "react-dom/client"
			import Cart from "./Cart"
			import Help from "./Help"
			const help = localStorage.help && <Help />
			createRoot(document.getElementById("root")).render(location.pathname === "/cart" ? <Cart /> : <h1>Shop {help}</h1>)`,
		"src/Cart.jsx": fmt.Sprintf(cartPage, "0"), "src/Help.jsx": "export default function Help() { return <p>Hi</p> }",
	})
	c.installBeside("shop-vite")
	yours := c.command("node", "node_modules/.bin/vite", "--host", "127.0.0.1", "--port", "0")
	if _, err := yours.StdinPipe(); err != nil || yours.Start() != nil {
		t.Fatal("cannot start the dev server")
	}
	ended := make(chan error, 1)
	go func() { ended <- yours.Wait() }()
	t.Cleanup(func() { _ = yours.Process.Kill() })

	c.prompt("Take 10% off with a coupon.")
	c.write("src/Cart.jsx", fmt.Sprintf(cartPage, "cod ? 10 : 0"))
	c.agent(`loopproof claim "a coupon applies" --visit /cart --fill Coupon=SAVE10 --click Apply --expect "10% off"`)
	c.sentBack("cod is not defined (src/Cart.jsx:7)", "step 3 of the visit to /cart", "Apply 0% off")
	c.write("src/Cart.jsx", fmt.Sprintf(cartPage, `code === "SAVE10" ? 10 : 0`))
	// Help is imported by every page, and shown by none.
	c.write("src/Help.jsx", "export default function Help() { return <p>Hello</p> }")
	c.endsWithScreenshot(provenTurn, "the visit to /cart failed before this change", "no page loaded src/Help.jsx")
	select {
	case err := <-ended:
		t.Errorf("your dev server ended: %v", err)
	default:
	}
}
