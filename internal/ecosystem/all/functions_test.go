package all_test

import (
	"strings"
	"testing"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

// In each text, « and » mark a body. The names are those of the bodies, in order.
var functionSamples = []struct{ path, names, text string }{
	{"a.go", "Sum List.Push", "package a\n\nfunc Sum(a, b int) (n int) {« return a + b »}\nfunc asm()\nfunc (l *List[T]) Push(v T) interface{ M() } {«\n\tf := func() {}\n»}\n"},
	{"a.py", "total Cart.add add.inner Cart.size fetch", `
def total(xs, key=lambda x: x) -> dict[str, int]:
    """Adds.

    def no(): pass
    """
    «return sum(
xs)»

class Cart:
    @cached
    def add(self,
            item):
        # why
        «def inner():
            «return 1»»

    def size(self): «return f"{self.n:>3}"»
    def hook(self):
        "Only words."
async def fetch():
	«await go()»
`},
	{"a.js", "total Cart.add Cart.size Cart.load Cart.click twice sub run stop default", `
function total(xs) {« return xs.map((x) => x.n) »}
class Cart extends mixin(Base) {
  constructor() { super() }
  add(item = () => {}) {« if (item) { list({ done: () => 1 }) } »}
  get size() {« return /}/.test(a) »}
  static async *load() {« yield 1 »}
  click = () => {« go() »}
}
const twice = async (x) =>
  «x * 2»
exports.sub = function (a, b) {« return a - b »};
module.exports = { run() {« a() »}, stop: x => «x.end()» }
if (ready) { start(1) }
export default function () {« b() »}
`},
	{"a.ts", "pick shape handle Box.get guard", `
interface Store { get(key: string): { value: string }; put: (key: string) => void }
type Handler = (event: string) => void
type Table = { find(id: number): Row, each: (row: Row) => void }
export function pick(a: string): string;
export function pick<T extends { id: number }>(a: T): Promise<Map<string, { n: T }>> {« return go(a) »}
function shape(cb: (n: number) => void): { a: string } | null {« return cb(1) »}
const handle: Record<string, Handler> = <T,>(e: T): boolean => «e !== null»;
abstract class Box<T> {
  abstract open(): void
  private get(): () => void {« return this.f »}
}
const guard = (x: unknown): x is string => {« return typeof x === "string" »}
`},
	{"a.vue", "save", "<template><p>it's {{ a }}</p></template>\n<script setup lang=\"ts\">\nfunction save(): void {« put() »}\n</script>\n"},
	{"a.rb", "Cart.add Cart.empty? Cart.size Cart.name= Cart.== top", `
module Shop
  class Cart
    def add(item,
            count = 1)
      «if item then go end
      items.each do |x|
        x.end
      end
    rescue Error
      retry»
    end

    def self.empty?; «items.none?» end
    def size = «items.sum { |x| x.n }»
    def name=(text)
      «@name = text»
    end
    def == other
      «id == other.id»
    end
    def hook
    end
  end
end
def top
  «1»
end
`},
	{"src/a.rs", "total Cart.fmt Shape.area", `
pub fn total<T: Into<u8>>(xs: &[T]) -> u8 {« xs.len() »}
impl<'a> fmt::Display for Cart<'a> {
    fn fmt(&self) -> fmt::Result {« write!(f, "}") »}
}
trait Shape { fn name(&self); fn area(&self) -> f64 {« 1.0 »} }
#[cfg(test)]
mod tests { fn helper() { go() } }
`},
}

func functionsIn(path, text string) []ecosystem.Function {
	return all.Ecosystems.Of(path).Blanking.Functions(all.Ecosystems.Open(ecotest.Files{path: text}), path)
}

var unmarked = strings.NewReplacer("«", "", "»", "")

func TestFunctions(t *testing.T) {
	t.Parallel()
	for _, s := range functionSamples {
		for _, marked := range []string{s.text, strings.ReplaceAll(s.text, "\n", "\r\n")} {
			text := unmarked.Replace(marked)
			marks := make([]string, len(text)+1)
			var names []string
			for _, fn := range functionsIn(s.path, text) {
				names, marks[fn.Body], marks[fn.End] = append(names, fn.Name), marks[fn.Body]+"«", marks[fn.End]+"»"
			}
			var got strings.Builder
			for i, mark := range marks {
				got.WriteString(mark + text[i:min(i+1, len(text))])
			}
			ecotest.Equal(t, s.path, strings.Join(names, " "), s.names)
			if got.String() != marked {
				t.Errorf("the bodies of %s are\n%s", s.path, got.String())
			}
		}
	}
}

func FuzzFunctions(f *testing.F) {
	for _, s := range functionSamples {
		text := unmarked.Replace(s.text)
		for end := len(text); end > 0; end -= 7 {
			f.Add(text[:end])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range functionSamples {
			for _, fn := range functionsIn(s.path, text) {
				if fn.Body < 0 || fn.End < fn.Body || fn.End > len(text) || fn.Blank == "" {
					t.Errorf("%s: %+v", s.path, fn)
				}
			}
		}
	})
}
