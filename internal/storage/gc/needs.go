package gc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/tree"
)

// needs are the blobs that the kept events lead to. They are found by their
// digests alone, so a new type of event is safe without gc knowing of it.
type needs struct {
	tree.Keep
	store *tree.Store
	seen  map[blob.Sum]bool
}

// A worth says how much of what an event leads to is kept. The most comes first.
type worth int

const (
	whole      worth = iota
	spareTrees       // its trees only as far as there is room
	noTrees          // all but its trees
	nothing
)

func (c *collector) needed(ctx context.Context, streams []eventlog.Stream) (*needs, error) {
	n := &needs{Keep: tree.Keep{SpareBytes: pastTurnBytes}, store: c.home.Blobs, seen: map[blob.Sum]bool{}}
	turns := c.turnWorths(ctx, streams)
	lesser := map[worth][]eventlog.Event{}
	for _, s := range streams {
		if c.discarded[s.Name] || turns[s.Name] == nothing {
			continue
		}
		events, err := c.home.Events.Read(ctx, s.Name, 0)
		if err != nil {
			return nil, err
		}
		if s.Kind == "checkout" {
			events = c.current(events)
		}
		for _, e := range events {
			w := turns[s.Name]
			if s.Kind == "checkout" && e.Type == "evidence" {
				w = c.resultWorth(s.Project, e.Time)
			}
			if w != whole {
				lesser[w] = append(lesser[w], e)
			} else if err := n.followEvent(e, whole); err != nil {
				return nil, err
			}
		}
	}
	// A blob is followed only once, so it must be met first where it is worth most.
	for _, w := range []worth{spareTrees, noTrees} {
		slices.SortFunc(lesser[w], func(a, b eventlog.Event) int { return cmp.Compare(b.Tick, a.Tick) })
		for _, e := range lesser[w] {
			if err := n.followEvent(e, w); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}

// current picks what still matters in a checkout's stream, which never ends:
// what is recent, the owner's approvals, and the latest event of each type.
func (c *collector) current(events []eventlog.Event) []eventlog.Event {
	latest := map[string]int64{}
	for _, e := range events {
		latest[e.Type] = e.Seq
	}
	return slices.DeleteFunc(events, func(e eventlog.Event) bool {
		return c.expired(e.Time) && e.Type != "approval" && e.Seq != latest[e.Type]
	})
}

func (n *needs) followEvent(e eventlog.Event, w worth) error {
	body, _ := e.Plain()
	return n.follow(body, w)
}

// follow keeps every blob that a text names, and whatever those name in turn.
func (n *needs) follow(text []byte, w worth) error {
	for sum := range digests(text) {
		if n.seen[sum] {
			continue
		}
		n.seen[sum] = true
		content, err := n.readList(sum)
		switch {
		case errors.Is(err, blob.ErrMissing):
			// Keys and hashes look the same as the names of blobs.
		case err != nil:
			return err
		case !tree.IsManifest(content):
			n.Blobs = append(n.Blobs, sum)
			if err := n.follow(content, w); err != nil {
				return err
			}
		case w == whole:
			n.Trees = append(n.Trees, tree.ID(sum))
		case w == spareTrees:
			n.Spare = append(n.Spare, tree.ID(sum))
		}
	}
	return nil
}

// readList returns a blob that may name others: a manifest, or JSON. For a
// picture or a log it returns nothing.
func (n *needs) readList(sum blob.Sum) ([]byte, error) {
	const longest = 256 << 20
	content, err := n.store.Reader(sum)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	r := bufio.NewReader(io.LimitReader(content, longest))
	if head, _ := r.Peek(len(tree.ManifestHeader)); len(head) == 0 || string(head) != tree.ManifestHeader && head[0] != '{' && head[0] != '[' {
		return nil, nil
	}
	return io.ReadAll(r)
}

// digests yields each run of hexadecimal digits that is long enough to be a
// digest. One that follows an escape such as \u001b is found too.
func digests(text []byte) iter.Seq[blob.Sum] {
	const length = 2 * len(blob.Sum{})
	return func(yield func(blob.Sum) bool) {
		run := 0
		for i := range len(text) + 1 {
			if i < len(text) && strings.IndexByte("0123456789abcdef", text[i]) >= 0 {
				run++
				continue
			}
			if run >= length {
				if sum, err := blob.ParseSum(string(text[i-length : i])); err == nil && !yield(sum) {
					return
				}
			}
			run = 0
		}
	}
}
