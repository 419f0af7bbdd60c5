package proc

import (
	"strings"
	"sync"
	"unicode/utf8"

	"loopproof/internal/sys/redact"
)

// margin is how much more a Tail holds than it gives, so that a secret which lies
// across the cut is still recognised.
const margin = 8 << 10

// A Tail is an io.Writer that keeps only the last bytes written to it, without
// their secrets. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	size int
	// buf grows to twice what is needed before it is cut, so small writes stay cheap.
	buf []byte
}

// NewTail returns a Tail that keeps n bytes.
func NewTail(n int) *Tail { return &Tail{size: max(n, 0)} }

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	needed := t.size + margin
	kept := last(p, needed)
	if len(t.buf)+len(kept) > 2*needed {
		t.buf = append(t.buf[:0], last(t.buf, needed-len(kept))...)
	}
	t.buf = append(t.buf, kept...)
	return len(p), nil
}

// String returns what is kept, as at most n bytes of valid UTF-8. Bytes that
// are not text become U+FFFD.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := redact.Text(string(last(t.buf, t.size+margin)))
	if len(text) > t.size {
		text = dropPartialRune(last(text, t.size))
	}
	// The replacement is longer than the byte that it stands for.
	return dropPartialRune(last(strings.ToValidUTF8(text, "\uFFFD"), t.size))
}

func last[S string | []byte](s S, n int) S { return s[max(len(s)-n, 0):] }

func dropPartialRune(s string) string {
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}
