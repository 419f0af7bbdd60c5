package gc

import (
	"bufio"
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
	store *tree.Store
	seen  map[blob.Sum]bool
	trees []tree.ID
	blobs []blob.Sum
}

func (c *collector) needed(ctx context.Context, streams []eventlog.Stream) (*needs, error) {
	n := &needs{store: c.home.Blobs, seen: map[blob.Sum]bool{}}
	hasTurn := map[string]bool{}
	for _, s := range streams {
		if s.Kind == "turn" {
			newest := !hasTurn[s.Project]
			if hasTurn[s.Project] = true; !newest && c.expired(s.Updated) {
				continue
			}
		}
		if c.discarded[s.Name] {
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
			body, _ := e.Plain()
			if err := n.follow(body); err != nil {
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

// follow keeps every blob that a text names, and whatever those name in turn.
func (n *needs) follow(text []byte) error {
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
		case tree.IsManifest(content):
			n.trees = append(n.trees, tree.ID(sum))
		default:
			n.blobs = append(n.blobs, sum)
			if err := n.follow(content); err != nil {
				return err
			}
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
