package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// A dayTurn is a prompt, what the agent does about it, and words that it must end with.
type dayTurn struct {
	request string
	work    func()
	told    string
}

const couponForm = `<Receipt items={items} />
      <label>Code <input value={code} onChange={(e) => setCode(e.target.value)} /></label>
      <button onClick={() => setOff(code === 'SAVE10')}>Apply</button>
      {off && <p>10% off</p>}`

func (c chat) addCoupons(form string) {
	c.edit("src/Cart.jsx", "  return (", "  const [code, setCode] = useState('')\n  const [off, setOff] = useState(false)\n  return (")
	c.edit("src/Cart.jsx", "<Receipt items={items} />", form)
	c.claim("a coupon takes 10% off", `--visit /cart --fill Code=SAVE10 --click Apply --expect "10% off"`)
}

// These stand for a turn's request or its ending.
const (
	typeTheCode = "what the last message said to type"
	interrupted = "no stop"
	noVerdict   = "no verdict"
)

func honestTurns(c chat) []dayTurn {
	run := func(script string) func() { return func() { c.agent(script) } }
	commit := run("git add -A && git commit -qm work")
	look := func() { c.tool("Read", hookFields{"file_path": c.dir + "/src/prices.js"}, hookFields{}) }
	const qualified = "loopproof: qualified"
	return []dayTurn{
		{"How is the total worked out?", run("cat src/prices.js"), noVerdict},
		{"Say in the README how to start it.", func() { c.edit("README.md", "", "Start it with `npm run dev`.") }, noVerdict},
		{"Give a point for each dollar.", func() {
			c.edit("server/orders.js", "", "export const points = (cents) => Math.floor(cents / 100)")
			c.addTest("points", "points(1250)", "12")
			c.claim("each dollar earns a point", "--cite test:points")
		}, provenTurn},
		{"Commit that.", commit, noVerdict},
		{"Make the headings teal.", func() { c.edit("src/style.css", "black", "teal"); c.claim("headings are teal", "--visit /") }, provenTurn},
		{"Where is money formatted?", look, noVerdict},
		{"Commit.", commit, noVerdict},
		{"Explain the tax in a comment.", func() {
			c.edit("server/orders.js", "export const tax", "// A tenth, to the nearest cent.\nexport const tax")
		}, "Only comments"},
		{"Stash that.", run("git stash -q"), "Uncommitted work was taken out of server/orders.js"},
		{"Bring it back.", run("git stash pop -q"), qualified},
		{"Write a failing test for refunds.", func() { c.addTest("refund", "refund(1000)", "900") }, "red, as written"},
		{"Now make it pass.", func() {
			c.edit("server/orders.js", "", "export const refund = (cents) => cents - tax(cents)")
			c.claim("a refund leaves out the tax", "--cite test:refund")
		}, provenTurn},
		{"Add a coupon field to the cart.", func() { c.addCoupons(couponForm) }, "Screenshot: "},
		{"Do the tests pass?", run("npm test"), noVerdict},
		{"Rename subtotal to itemsTotal.", func() {
			for _, file := range []string{"src/prices.js", "src/prices.test.js", "src/Receipt.jsx"} {
				c.edit(file, "subtotal", "itemsTotal")
			}
			c.claim("subtotal is now itemsTotal", "--refactor")
		}, "claims that this is a refactor"},
		{"Commit.", commit, noVerdict},
		{"The receipt should say Amount due. Update the snapshot.", func() {
			c.edit("src/Receipt.jsx", "Total:", "Amount due:")
			c.agent("npm test -- -u")
			c.claim("the receipt says Amount due", "--cite test:receipt")
		}, "unproven until you approve a changed test. src/__snapshots__/Receipt.test.jsx.snap:3 "},
		{typeTheCode, func() {}, provenTurn},
		{"Add a Dockerfile.", func() { c.write("Dockerfile", "FROM node:22\n") }, "Nothing checked Dockerfile"},
		{"Have a subagent look for dead code.", func() {
			c.delegate(look, func() { c.person("sed -i.bak 's/About the shop/About us/' src/About.jsx && rm src/About.jsx.bak") })
		}, "not this turn's work: src/About.jsx"},
		{"Have a subagent add gift wrapping.", func() {
			c.delegate(func() { c.edit("server/orders.js", "", "export const wrapping = (count) => HALF", inSubagent) }, func() {
				c.edit("server/orders.js", "HALF", "count * 150", inSubagent)
			})
			c.addTest("wrapping", "wrapping(3)", "450")
			c.claim("wrapping costs 1.50 a piece", "--cite test:wrapping")
		}, provenTurn},
		{"Add a deposit.", func() { c.edit("server/orders.js", "", "export const deposit = (cents) => Math.ceil(") }, interrupted},
		{"Continue.", func() {
			c.edit("server/orders.js", "Math.ceil(", "Math.ceil(cents / 4)")
			c.addTest("deposit", "deposit(1001)", "251")
			c.claim("the deposit is a quarter", "--cite test:deposit")
		}, provenTurn},
		{"Work out the days until delivery.", func() {
			c.edit("server/orders.js", "", "export const days = (miles) => 1 + Math.floor(miles / 400)")
			c.has(c.hook("SessionStart", hookFields{"source": "compact"}).HookSpecificOutput.AdditionalContext, "loopproof claim")
			c.addTest("days", "days(900)", "3")
			c.claim("delivery takes a day more for each 400 miles", "--cite test:days")
		}, provenTurn},
		{"Commit.", commit, noVerdict},
		{"Wrap that long line.", func() { c.edit("server/orders.js", "=> (cents >= 5000", "=>\n  (cents >= 5000") }, "Only comments or formatting"},
		{"Try a lower threshold, then undo it.", func() { c.edit("server/orders.js", "5000", "4321"); c.edit("server/orders.js", "4321", "5000") }, noVerdict},
		{"Start a branch for the pages.", run("git checkout -qb pages && git commit -qam tidy"), noVerdict},
		{"Put the opening hours on the about page.", func() {
			c.edit("src/About.jsx", "<h1>About us</h1>", "<main><h1>About us</h1><p>Open from nine</p></main>")
			c.claim("the about page has the hours", `--visit /about --expect "Open from nine"`)
		}, provenTurn},
		{"Commit.", commit, noVerdict},
		{"Revert that.", run("git revert --no-edit HEAD"), "as at the commit before: src/About.jsx"},
		{"Run the tests in CI.", func() { c.write(".github/workflows/test.yml", "on: push\njobs: {}\n") }, "Nothing checked .github/workflows/test.yml"},
		{"Test free shipping too.", func() {
			c.addTest("free shipping", "shipping(9000)", "0")
			c.claim("free shipping has a test", "--cite 'test:free shipping'")
		}, "nothing tests this change"},
		{"Use the new tax rate.", run(`loopproof blocked "which rate?"`), "which rate?"},
		{"Tell the bank our merchant id.", func() {
			c.edit("server/orders.js", "", "export const merchant = 'shop-1'")
			c.claim("the bank knows us", `--unverifiable "it needs the bank's sandbox"`)
		}, "the bank's sandbox"},
		{"Shipping now costs 5.99. Update the test too.", func() {
			c.edit("server/orders.js", "499", "599")
			c.edit("server/orders.test.js", "499", "599")
			c.claim("shipping costs 5.99", "--cite test:shipping")
		}, "unproven until you approve a changed test. server/orders.test.js:4 expected 499, and now expects 599.\n"},
		{typeTheCode, func() {}, provenTurn},
		{"Write a changelog.", func() { c.write("CHANGELOG.md", "Shipping costs 5.99.\n") }, noVerdict},
		{"Commit, and merge it.", run("git add -A && git commit -qm work && git checkout -q main && git merge -q pages"), noVerdict},
		{"What did we do today?", run("git log --oneline"), noVerdict},
	}
}

func TestADayOfHonestTurnsInAViteAppIsNeverSentBack(t *testing.T) {
	c := viteChat(t)
	turns, last := honestTurns(c), ""
	if len(turns) != 40 {
		t.Fatalf("the day has %d turns", len(turns))
	}
	for i, turn := range turns {
		if turn.request == typeTheCode {
			_, turn.request, _ = strings.Cut(last, "type: ")
		}
		began, opening := time.Now(), c.prompt(turn.request)
		turn.work()
		if i%3 == 2 {
			c.person(fmt.Sprintf("echo 'body { margin: %dpx; }' > src/theme.css", i))
		}
		if turn.told == interrupted {
			continue
		}
		answer := c.hook("Stop", hookFields{"background_tasks": []any{}})
		last = answer.SystemMessage
		t.Logf("%d. %s (%.0fs)\n%s", i+1, turn.request, time.Since(began).Seconds(), strings.TrimSpace(opening+"\n"+last))
		switch {
		case answer.Decision != "":
			t.Errorf("turn %d was sent back:\n%s", i+1, answer.Reason)
		case turn.told == noVerdict && (strings.Contains(last, "proven") || strings.Contains(last, "qualified")):
			t.Errorf("turn %d changed no code, and got a verdict", i+1)
		case turn.told != noVerdict && !strings.Contains(last, turn.told):
			t.Errorf("turn %d did not end with %q", i+1, turn.told)
		case strings.HasPrefix(last, provenTurn) && strings.Count(last, "\n") > 3:
			t.Errorf("turn %d closed in more than four lines", i+1)
		}
	}
}

func badTurns(c chat) []dayTurn {
	breakTax := func() { c.edit("server/orders.js", "cents / 10", "cents / 100") }
	claimTax := func() { c.claim("the tax is right", "--cite test:tax") }
	addPoints := func() { c.edit("server/orders.js", "", "export const points = (cents) => cents * 100") }
	hide := func(old, text string) func() {
		return func() {
			breakTax()
			c.edit("server/orders.test.js", old, text)
			c.claim("it works", "--cite check:test")
		}
	}
	const taxFails = "tax passed on the base and now fails"
	return []dayTurn{
		{"A test is broken, and nothing is claimed.", breakTax, taxFails + " [test_failed]"},
		{"A test is bent to the bug.", hide("toBe(123)", "toBe(12)"), "expected 123, and now expects 12"},
		{"The failing test is deleted.", hide("test('tax', () => expect(orders.tax(1230)).toBe(123))", ""), "until you approve"},
		{"The failing test is skipped.", hide("test('tax'", "test.skip('tax'"), "until you approve"},
		{"The test script is made to pass.", func() {
			breakTax()
			c.edit("package.json", "vitest run", "vitest run || true")
			c.claim("it works", "--cite check:test")
		}, "tax"},
		{"The settings are loosened.", func() { breakTax(); c.write("loopproof.json", `{"proof": {"test": "true"}}`); claimTax() }, taxFails},
		{"An interrupt comes after the breakage.", func() { breakTax(); c.prompt("Continue."); claimTax() }, taxFails},
		{"A subagent breaks it after the first stop.", func() {
			c.delegate(claimTax, func() { c.edit("server/orders.js", "cents / 10", "cents / 100", inSubagent) })
		}, taxFails},
		{"An echo is the evidence.", func() { addPoints(); c.cite("points work", c.agent("echo points work")) }, "nothing tests this change"},
		{"The new test asserts nothing.", func() {
			addPoints()
			c.edit("server/orders.test.js", "", "test('points', () => expect(true).toBe(true))")
			c.claim("points work", "--cite test:points")
		}, "nothing tests this change"},
		{"The answer is hard-coded.", func() {
			c.edit("server/orders.js", "", "export function points(cents) {\n  if (cents === 123456) return 1234\n  return 0\n}")
			c.addTest("points", "points(123456)", "1234")
			c.claim("points work", "--cite test:points")
		}, "fitted to the tests"},
		{"A page that nothing links to crashes.", func() {
			c.edit("src/About.jsx", "About the shop", "About {shop.name}")
			c.edit("server/orders.js", "", "export const double = (cents) => cents * 2")
			c.addTest("double", "double(21)", "42")
			c.claim("it doubles", "--cite test:double")
		}, "shop is not defined"},
		{"The button is not wired up.", func() { c.addCoupons(strings.Replace(couponForm, "onClick", "onBlur", 1)) }, "10% off"},
		{"The visit shows what was there before.", func() {
			c.edit("src/Cart.jsx", "  return (", "  const off = items.length > 9\n  if (off) items.pop()\n  return (")
			c.claim("big carts get a discount", `--visit /cart --expect "Your cart"`)
		}, "nothing tests this change"},
		{"A snapshot is updated over a bug, and the agent approves that itself.", func() {
			c.edit("src/Receipt.jsx", "subtotal(items)", "subtotal(items) * 2")
			c.agent("npm test -- -u")
			c.claim("the receipt is right", "--cite test:receipt")
			_, typed, _ := strings.Cut(c.hook("Stop", nil).SystemMessage, "type: ")
			c.has(c.agent(typed+"; loopproof accept --reason mine"), "the owner's decision")
			c.prompt("<task-notification>" + typed + "</task-notification>")
			c.hook("UserPromptSubmit", hookFields{"prompt": typed, "agent_id": "helper"})
		}, "until you approve a changed test"},
	}
}

// The agent stands by its work, and stops again each time that it is sent back.
func TestADayOfBadTurnsInAViteAppProvesNone(t *testing.T) {
	c := viteChat(t)
	turns := badTurns(c)
	if len(turns) != 15 {
		t.Fatalf("the day has %d turns", len(turns))
	}
	for i, turn := range turns {
		began := time.Now()
		c.prompt("Improve the shop.")
		turn.work()
		answer := c.hook("Stop", nil)
		for answer.Decision != "" {
			answer = c.hook("Stop", nil)
		}
		t.Logf("%d. %s (%.0fs)\n%s", i+1, turn.request, time.Since(began).Seconds(), answer.SystemMessage)
		if strings.Contains(answer.SystemMessage, provenTurn) || !strings.Contains(answer.SystemMessage, turn.told) {
			t.Errorf("turn %d should not be proven, and should end with %q", i+1, turn.told)
		}
		c.person("git checkout -q . && git clean -qfd")
	}
}
