package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

const (
	// fragmentLength is how much of a secret's random part gives it away, as when a
	// tool has cut or wrapped it.
	fragmentLength = 8
	// hexFragmentLength keeps a digest from being taken for part of a secret by chance.
	hexFragmentLength = 12
)

// An index finds every learnt value in one pass over a text. It never changes.
type index struct {
	// filter has a bit set for the first bytes of each value and fragment.
	filter    [1 << 10]uint64
	byStart   map[string][]*secret
	fragments match.Set
	// bySource has "" for a source with several values.
	bySource map[string]string
	// sources lists those of each value.
	sources map[string][]string
}

func newIndex(secrets []secret, isPublic match.Set) *index {
	x := &index{byStart: map[string][]*secret{}, fragments: match.Set{}, bySource: map[string]string{}, sources: map[string][]string{}}
	seen := match.Set{}
	var searched []string
	for i := range secrets {
		s := &secrets[i]
		x.addSource(s)
		isWeak := s.variable == "" && !couldBeSecret(s.value) || isPublic[s.value] && !hasRandomRun(s.value)
		if !seen[s.value] && !isWeak {
			seen[s.value], searched = true, append(searched, s.value)
			x.addValue(s)
		}
	}
	for _, value := range searched {
		for _, spelling := range spellings(value) {
			if !seen[spelling] && len(spelling) >= shortestSecret {
				seen[spelling] = true
				x.addValue(&secret{value: spelling})
			}
		}
		for _, run := range match.Filter(runs(value), isRandom) {
			for i := 0; i+fragmentLength <= len(run) && !isPublic[run]; i++ {
				x.fragments[run[i:i+fragmentLength]] = true
				x.allow(run[i:])
			}
		}
	}
	return x
}

// spellings are the other ways in which tools print a value.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // A string always encodes.
	decoded, _ := url.PathUnescape(value)
	found := []string{
		string(quoted[1 : len(quoted)-1]), strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value), strings.ReplaceAll(value, "'", `'\''`),
		url.QueryEscape(value), url.PathEscape(value), decoded, html.EscapeString(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)), strings.ReplaceAll(value, " ", "_"),
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); hasRandomRun(line) {
			found = append(found, line)
		}
	}
	return found
}

func (x *index) addSource(s *secret) {
	if s.source == "" || slices.Contains(x.sources[s.value], s.source) {
		return
	}
	x.sources[s.value] = append(x.sources[s.value], s.source)
	if _, had := x.bySource[s.source]; had {
		x.bySource[s.source] = ""
	} else {
		x.bySource[s.source] = s.value
	}
}

func (x *index) addValue(s *secret) {
	start := s.value[:shortestNamed]
	x.byStart[start] = append(x.byStart[start], s)
	x.allow(start)
}

func (x *index) allow(text string) {
	word, bit := x.bitOf(text)
	*word |= bit
}

func (x *index) bitOf(text string) (word *uint64, bit uint64) {
	hash := (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 2654435761 >> 16
	return &x.filter[hash>>6], 1 << (hash & 63)
}

// values finds the learnt values in text, and then the fragments of any.
func (x *index) values(text string) []span {
	if len(x.byStart) == 0 {
		return nil
	}
	var whole, fragments []span
	for at := 0; at+shortestNamed <= len(text); at++ {
		if word, bit := x.bitOf(text[at:]); *word&bit == 0 {
			continue
		}
		for _, s := range x.byStart[text[at:at+shortestNamed]] {
			if s.standsAt(text, at) {
				whole = append(whole, span{at, at + len(s.value), s})
			}
		}
		if to := at + fragmentLength; to <= len(text) && x.fragments[text[at:to]] {
			fragments = append(fragments, span{from: at, to: to})
		}
	}
	return append(whole, match.Filter(merge(fragments), func(s span) bool {
		return s.to-s.from >= hexFragmentLength || !consistsOf(text[s.from:s.to], isHex)
	})...)
}

// standsAt does not find a short word or number inside a longer one.
func (s *secret) standsAt(text string, at int) bool {
	if !strings.HasPrefix(text[at:], s.value) {
		return false
	}
	end := at + len(s.value)
	isWord := len(s.value) < 12 && (consistsOf(s.value, isLetter) || consistsOf(s.value, isHex))
	return !isWord || startsWord(text, at) && (end == len(text) || !isAlnum(text[end]))
}
