package proof

import "fmt"

// An IgnoredFile belongs to the work, and an ignore rule keeps it out of the candidate.
type IgnoredFile struct {
	Path string `json:"path"`
	// Source marks one that the change uses, or that lies among other source.
	// Any other may well be a scratch file.
	Source bool `json:"source,omitempty"`
}

// judgeIgnored asks about the source that would be missing from a clone, and names the other files.
func (j *judge) judgeIgnored() {
	j.v.Ignored = j.Ignored
	var source, others []string
	var consents []Consent
	for _, f := range j.Ignored {
		if f.Source {
			source, consents = append(source, f.Path), append(consents, NewConsent(SourceIgnored, f.Path))
		} else {
			others = append(others, f.Path)
		}
	}
	if n := len(others); n > 0 {
		j.note("an ignore rule leaves out what the builder wrote in %s. %s only in the workspace", list(others), verb(n, "It is", "They are"))
	}
	n := len(source)
	if n == 0 {
		return
	}
	it := verb(n, "it", "them")
	way := fmt.Sprintf("Move %s, or change the rule", it)
	if !j.Rules.ExcuseOld {
		way = fmt.Sprintf("A run keeps the rules that it began with, so move %s to a path that is not ignored", it)
	}
	j.ask(Gap{Code: SourceIgnored, Subject: source[0], For: Either, Consents: consents}.asking(
		fmt.Sprintf("an ignore rule hides %s, so %s no part of the change, and a fresh clone would lack %s", list(source), verb(n, "it is", "they are"), it),
		fmt.Sprintf(". %s; if %s meant to stay out, the owner must approve", way, verb(n, "it is", "they are"))))
}
