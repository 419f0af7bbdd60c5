package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A Rewrite is one line of a check file that the change altered.
type Rewrite struct {
	Path string
	// Line is its number in the original.
	Line int
	// Was is empty for a new line, and Now for one that is gone.
	Was, Now string
	// Value means that only the line's last literal changed. Was and Now are then that literal.
	Value bool
}

// String shows the line before and after, as a sentence.
func (r Rewrite) String() string {
	const width = 100
	was, now := fromDifference(r.Was, r.Now, width)
	at, was, now := fmt.Sprintf("%s:%d", r.Path, r.Line), clip(was, width), clip(now, width)
	switch {
	case r.Value:
		return fmt.Sprintf("%s expected %s, and now expects %s", at, was, now)
	case r.Was == "":
		return fmt.Sprintf("%s now has `%s`", at, now)
	case r.Now == "":
		return fmt.Sprintf("%s had `%s`, which is gone", at, was)
	}
	return fmt.Sprintf("%s was `%s`, and is now `%s`", at, was, now)
}

// fromDifference drops most of what two lines begin with, if their first width bytes would hide how they differ.
func fromDifference(a, b string, width int) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same < width/2 || max(len(a), len(b)) <= width {
		return a, b
	}
	from := same - width/4
	return "..." + strings.ToValidUTF8(a[from:], ""), "..." + strings.ToValidUTF8(b[from:], "")
}

// bearing ranks how surely a rewrite has to do with a failure's output.
func (r Rewrite) bearing(output string) (rank int) {
	for _, sign := range []bool{
		match.Mentions(output, fmt.Sprintf("%s:%d", path.Base(r.Path), r.Line)),
		r.Was != "" && match.Mentions(output, strings.Trim(r.Was, `"'`)),
		r.Value,
		r.Was != "",
	} {
		if rank *= 2; sign {
			rank++
		}
	}
	return rank
}

// rewritesIn gives the one or two rewrites of the files that bear most on a failure,
// as sentences that can follow another.
func (j *judge) rewritesIn(files []string, output string) string {
	switch found := j.rankedRewrites(files, output); {
	case len(found) == 0:
		return ""
	case len(found) > 1 && found[1].bearing(output) == found[0].bearing(output):
		return fmt.Sprintf(". %s. %s", found[0], found[1])
	default:
		return fmt.Sprintf(". %s", found[0])
	}
}

func (j *judge) rankedRewrites(files []string, output string) []Rewrite {
	found := match.Filter(j.Rewrites, func(r Rewrite) bool { return slices.Contains(files, r.Path) })
	slices.SortStableFunc(found, func(a, b Rewrite) int { return b.bearing(output) - a.bearing(output) })
	return found
}

// everyRewrite accounts for all that approving the files would approve: it shows the first
// few lines that were altered or removed, counts the others, and names each file. It is ""
// if there is no such line.
func (j *judge) everyRewrite(files []string, output string) string {
	found := match.Filter(j.rankedRewrites(files, output), func(r Rewrite) bool { return r.Was != "" })
	if len(found) == 0 {
		return ""
	}
	shown, hidden := found[:min(len(found), 3)], found[min(len(found), 3):]
	var sentences []string
	for _, r := range shown {
		sentences = append(sentences, r.String())
	}
	rest := match.Filter(files, func(file string) bool {
		in := func(r Rewrite) bool { return r.Path == file }
		return slices.ContainsFunc(hidden, in) || !slices.ContainsFunc(shown, in)
	})
	if len(rest) > 0 {
		sentences = append(sentences, "More has changed in "+list(rest))
	}
	return strings.Join(sentences, ". ")
}

// CarriedNote discloses the renames and moves that were carried into the original check files.
func CarriedNote(changes []string) string {
	return "the original tests followed " + verb(len(changes), "this rename or move", "these renames and moves") + ": " + list(changes)
}
