package proof

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// followMoves finds the failures of the base that the change only moved or
// renamed. It maps each one's key on the candidate to its key on the base, so
// that tidying a file with a known failure in it is not blamed for that failure.
func (j *judge) followMoves(t *trial) map[string]string {
	moved := map[string]string{}
	vanished, underOriginal := beyond(t.base, t.now), keysOf(failuresOf(t.original))
	for _, now := range beyond(t.now, t.base) {
		i := slices.IndexFunc(vanished, func(was failure) bool {
			switch {
			case was.kind != now.kind:
				return false
			case now.kind == failedTest:
				// Under the original check files every test has its old name, so
				// they show whether it is the source that broke something else.
				return underOriginal[was.key] && !underOriginal[now.key] && was.test.resembles(now.test)
			}
			return now.kind == failedFinding && was.finding.unplaced() == now.finding.unplaced() &&
				j.changed(was.finding.File) && j.changed(now.finding.File)
		})
		if i >= 0 {
			moved[now.key] = vanished[i].key
			vanished = slices.Delete(vanished, i, i+1)
		}
	}
	return moved
}

// failures lists the candidate's failures, under the keys that they have on the base.
func (t *trial) failures() []failure {
	found := failuresOf(t.now)
	for i, f := range found {
		if key, ok := t.moved[f.key]; ok {
			found[i].key = key
		}
	}
	return found
}

// resembles reports whether two failed tests have one name but for their groups
// and an index, or one complaint but for their names.
func (t Test) resembles(other Test) bool {
	own := func(t Test) string { return unnumbered(path.Base(slashed(t.Name))) }
	return own(t) == own(other) || t.Output != "" && t.complaint() == other.complaint()
}

func (t Test) complaint() string {
	text := t.Output
	for _, name := range slices.Concat([]string{t.Name, t.File, path.Base(t.File)}, segments(t.Name)) {
		text = strings.ReplaceAll(text, name, "")
	}
	return unnumbered(text)
}

var numbers = match.Regexp(`0x[0-9a-f]+|[0-9]+`)

// unnumbered drops the lines, indexes, times and addresses from text.
func unnumbered(text string) string { return numbers.Compiled().ReplaceAllString(text, "") }

func (f Finding) unplaced() string { return strings.TrimPrefix(f.Key, f.File) }
