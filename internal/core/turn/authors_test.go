package turn

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/testkit/property"

	"pgregory.net/rapid"
)

// logOf reads a log. Each step is a conversation, a verb and the files that changed before it:
// "a begin", "b end x", "a edit=x", "a detach", "a stop x y".
func logOf(steps string) (log []Boundary) {
	kinds := map[string]BoundaryKind{"prompt": Prompted, "begin": CallBegan, "end": CallEnded, "detach": CallEnded, "read": CallEnded, "stop": Stopped, "idle": Stopped}
	for step := range strings.SplitSeq(steps, ", ") {
		words := strings.Fields(step)
		b := Boundary{Conversation: words[0], Kind: kinds[words[1]], Looked: true, Changed: words[2:], ReadOnly: words[1] == "read"}
		switch verb, name, _ := strings.Cut(words[1], "="); verb {
		case "edit":
			b.Kind, b.Names, b.Looked, b.Call = CallEnded, []string{name}, false, "edit"
		case "editing":
			b.Kind, b.Names, b.Looked, b.Call = CallBegan, []string{name}, false, "edit"
		case "detach", "idle":
			b.Background = new(verb == "detach")
		}
		log = append(log, b)
	}
	return log
}

func TestAttribute(t *testing.T) {
	for steps, want := range map[string]Author{
		"a begin, a end x":                          ThisAgent,
		"a end x":                                   ThisAgent,
		"a begin x, a end":                          Person,
		"a read x":                                  Person,
		"a begin, a end, a stop x":                  Person,
		"a begin, a stop x":                         ThisAgent,
		"a begin, a stop, a stop x":                 Person,
		"a edit=x, a stop x":                        ThisAgent,
		"a edit=y, a stop x y":                      Person,
		"b begin, b end x":                          OtherAgent,
		"b begin, a begin, b end x":                 ThisAgent,
		"a begin, b edit=x, a end x":                OtherAgent,
		"a begin, b editing=x, a end x, b edit=x":   OtherAgent,
		"b begin, b prompt, a stop x":               Person,
		"a begin, a detach, a stop x":               Unknown,
		"a begin, a detach, a stop, a stop x":       Unknown,
		"a begin, a detach, a idle, a stop x":       Person,
		"b begin, b detach, a stop x":               Person,
		"a begin, a end x, a stop x":                ThisAgent,
		"a begin x, a detach, b begin x, b end x y": Unknown,
	} {
		if got, listed := Attribute(logOf(steps), "a").Authors()["x"]; got != want || !listed {
			t.Errorf("%s: x is by %d, want %d", steps, got, want)
		}
	}
}

// The model knows who really wrote each file. An agent writes only during its own calls.
func TestNoWriteOfAnAgentsIsGivenAway(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var log []Boundary
		var unseen []string
		open, wrote, alone := map[string]bool{}, map[string]string{}, map[string]bool{}
		for i := range rapid.IntRange(1, 30).Draw(t, "steps") {
			who, path := rapid.SampledFrom([]string{"a", "b", "person"}).Draw(t, "who"), string(rune('A'+i))
			switch {
			case who == "person" || open[who] && rapid.Bool().Draw(t, "writes"):
				wrote[path], alone[path], unseen = who, !open["a"] && !open["b"], append(unseen, path)
			default:
				kind := map[bool]BoundaryKind{false: CallBegan, true: CallEnded}[open[who]]
				log, unseen, open[who] = append(log, Boundary{Kind: kind, Conversation: who, Looked: true, Changed: unseen}), nil, !open[who]
			}
		}
		log = append(log, Boundary{Kind: Stopped, Conversation: "a", Looked: true, Changed: unseen})
		authors := Attribute(log, "a").Authors()
		if !slices.Equal(slices.Sorted(maps.Keys(authors)), slices.Sorted(maps.Keys(wrote))) {
			t.Fatalf("the authors %v do not cover %v", authors, wrote)
		}
		for path, who := range wrote {
			if got := authors[path]; who == "a" && got != ThisAgent || who == "b" && got == Person || alone[path] && got != Person {
				t.Fatalf("%s wrote %s, which is given to %d", who, path, got)
			}
		}
	})
}
