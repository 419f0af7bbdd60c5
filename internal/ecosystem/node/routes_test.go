package node_test

import (
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func edited(base, candidate ecotest.Files, p string) *ecosystem.UIChange {
	return all.Ecosystems.UIChange(base, candidate, []proof.ChangedFile{{Path: p, Edit: proof.Modified, Role: proof.RoleSource}})
}

func TestRoutesOfAChangedFile(t *testing.T) {
	router := ecotest.Files{
		"package.json": "{}", "src/Home.jsx": "", "src/Users.jsx": `import "./users.css"`, "src/users.css": `@import "./_rows.css";`, "src/_rows.css": "",
		"src/item/index.jsx": `import { price } from "../price"`, "src/price.js": "", "src/Unused.jsx": "",
		"src/App.jsx": `import Front from "./Home"
import Users from "./Users"
const Product = lazy(() => import("./item"))
<Routes>
  <Route path="/" element={<Front />} />
  <Route path="/admin">
    <Route path="users" element={<Users />} />
  </Route>
  <Route path="/items/:id" element={<Product />} />
</Routes>`,
	}
	vue := ecotest.Files{
		"package.json": "{}", "src/About.vue": "",
		"src/router.js": `createRouter({history: createWebHashHistory(), routes: [{path: "/about", component: () => import("./About.vue")}]})`,
	}
	next := ecotest.Files{
		"package.json": `{"dependencies": {"next": "16"}}`, "app/layout.tsx": `import "./all.css"`, "app/all.css": "", "app/page.tsx": "",
		"app/(shop)/cart/page.tsx": `import Total from "@/components/Total"`, "components/Total.tsx": "", "app/blog/[slug]/page.tsx": "",
		"pages/old/index.js": "", "pages/api/x.js": "",
	}
	pages := ecotest.Files{
		"package.json": "{}", "index.html": `<script type="module" src="/src/main.ts"></script>`, "src/main.ts": "",
		"cart/index.html": `<script type=module src=/src/cart.ts></script><link rel="stylesheet" href="cart.css?v=2">`, "cart/cart.css": "",
		"src/cart.ts": `import "./price"`, "src/price.ts": "", "our shop.html": `<script type="module">import "./src/price.ts"</script>`,
		"public/old.html": `<script src="/old.js"></script>`, "public/old.js": "", "templates/a.html": `<script src="/src/cart.ts"></script>`,
	}
	inSource := ecotest.Files{"package.json": "{}", "src/index.html": "", "src/cart/index.html": `<script src="/cart.js"></script>`, "src/cart.js": ""}
	for _, c := range []struct {
		files      ecotest.Files
		path, want string
	}{
		{router, "src/Home.jsx", "/"}, {router, "src/Users.jsx", "/admin/users"}, {router, "src/_rows.css", "/admin/users"},
		{router, "src/price.js", "/items/*"}, {router, "src/Unused.jsx", ""}, {router, "src/App.jsx", "/ /admin /admin/users /items/*"},
		{vue, "src/About.vue", "/#/about"},
		{next, "components/Total.tsx", "/cart"}, {next, "app/all.css", "/"}, {next, "app/blog/[slug]/page.tsx", "/blog/*"},
		{next, "pages/old/index.js", "/old"}, {next, "pages/api/x.js", ""},
		{pages, "src/cart.ts", "/cart/"}, {pages, "src/price.ts", "/our%20shop.html /cart/"}, {pages, "cart/cart.css", "/cart/"},
		{pages, "cart/index.html", "/cart/"}, {pages, "public/old.js", "/old.html"}, {pages, "src/main.ts", ""}, {inSource, "src/cart.js", "/cart/"},
	} {
		var got []string
		for _, r := range edited(c.files, c.files, c.path).Tour("").Routes {
			got = append(got, r.Path)
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s is shown by %q, want %q", c.path, got, c.want)
		}
	}
}

const component = `import { useState } from "react"

export default function Cart({ items }) {
  const [off, setOff] = useState(0)
  if (items.length < 1) return null
  return (
    <main className="cart" style={{ margin: 4 }}>
      <h1>It's your cart</h1>
      {items.map((item) => <li key={item.id}>{item.name}</li>)}
      <button onClick={apply}>Apply</button>
      <p>{total * 0.9}</p>
    </main>
  )
}
`

func TestOnlyStyleAndMarkupAreLooks(t *testing.T) {
	files := ecotest.Files{
		"Cart.jsx": component, "a.css": "h1 { color: blue }", "sum.js": "export const sum = 1",
		"Box.js":     "export const Box = styled.div`color: blue`",
		"a.vue":      `<script setup>const n = 1</script><template><b v-if="n" @click="add">Hi</b></template>`,
		"index.html": `<h1 onclick="go()">Hi</h1><script>start(1)</script>`,
	}
	for _, c := range []struct {
		path, from, to string
		looks          bool
	}{
		{"a.css", "blue", "green", true}, {"Box.js", "blue", "green", true}, {"sum.js", "1", "2", false},
		{"Cart.jsx", "your cart", "the basket", true}, {"Cart.jsx", `"cart"`, `"cart wide"`, true}, {"Cart.jsx", "margin: 4", "margin: 8", true},
		{"Cart.jsx", "<h1>", "<Logo size={2} /><p>{off} off</p><h1>", true}, {"Cart.jsx", "{item.name}", "<b>{item.name}</b>", true},
		{"Cart.jsx", "\nexport", "import Logo from './Logo'\nconst Tag = () => <i />\nexport", true}, {"Cart.jsx", "\n", "\r\n", true},
		{"Cart.jsx", "useState(0)", "useState(5)", false}, {"Cart.jsx", "< 1", "< 2", false}, {"Cart.jsx", "{apply}", "{reset}", false},
		{"Cart.jsx", "0.9", "0.8", false}, {"Cart.jsx", "items.map", "items.toSorted().map", false}, {"Cart.jsx", "</main>", "", false},
		{"Cart.jsx", "\nexport", "const RATE = 5\nexport", false}, {"Cart.jsx", "\nexport", "const Rate = (n) => n * 2\nexport", false},
		{"a.vue", "Hi", "Hello", true}, {"a.vue", "n = 1", "n = 2", false}, {"a.vue", `"add"`, `"drop"`, false}, {"a.vue", `"n"`, `"!n"`, false},
		{"index.html", "Hi", "Hello", true}, {"index.html", "start(1)", "start(2)", false}, {"index.html", "go()", "stop()", false},
	} {
		after := files.With(ecotest.Files{c.path: strings.ReplaceAll(files[c.path], c.from, c.to)})
		if got := edited(files, after, c.path).OnlyLooks; got != c.looks {
			t.Errorf("%s with %q for %q: only looks is %t", c.path, c.to, c.from, got)
		}
	}
}

func TestATemplateIsKnownByItsNewText(t *testing.T) {
	const page = "templates/cart.html"
	before := ecotest.Files{page: "<h1>This is the cart of {{ name }}</h1>"}
	after := ecotest.Files{page: before[page] + "\n<p>{{ n }} items</p>"}
	if got := edited(before, after, page).Tour("").Marks[page]; got != "items</p>" {
		t.Errorf("the mark is %q", got)
	}
}

// Reading a component always ends, and finds the same logic in the same text.
func FuzzComponents(f *testing.F) {
	f.Add(component)
	f.Add("x = <a b={<c d='\\")
	f.Add(`<Route path="a" /> case "/": '\`)
	f.Fuzz(func(t *testing.T, text string) {
		files := ecotest.Files{"package.json": "{}", "a.jsx": text}
		for _, r := range edited(files, files, "a.jsx").Tour("").Routes {
			if !strings.HasPrefix(r.Path, "/") {
				t.Fatalf("%q is no path of the server's", r.Path)
			}
		}
	})
}
