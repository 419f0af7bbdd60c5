package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"unicode/utf8"

	"loopproof/internal/storage/toolfiles"
)

// rulesVersion 2 added the names of tools' files.
const rulesVersion = 2

type rulesJSON struct {
	Version      int              `json:"version"`
	Include      []string         `json:"include,omitempty"`
	Exclude      []string         `json:"exclude,omitempty"`
	Ignores      []ignoreJSON     `json:"ignores,omitempty"`
	Repos        []rawString      `json:"repositories,omitempty"`
	Sources      []rawString      `json:"sources,omitempty"`
	Environments []rawString      `json:"virtualenvs,omitempty"`
	Targets      []rawString      `json:"targets,omitempty"`
	Worktrees    []rawString      `json:"worktrees,omitempty"`
	Tracked      []rawString      `json:"tracked,omitempty"`
	ToolFiles    *toolfiles.Names `json:"tool_files,omitempty"`
}

type ignoreJSON struct {
	Dir   rawString `json:"dir,omitempty"`
	Above rawString `json:"above,omitempty"`
	Text  rawString `json:"text"`
	Fold  bool      `json:"ignore_case,omitempty"`
}

// sets pairs each list of j with the set of r that it stands for.
func (j *rulesJSON) sets(r *Rules) map[*[]rawString]map[string]bool {
	return map[*[]rawString]map[string]bool{
		&j.Repos: r.repos, &j.Sources: r.sources, &j.Environments: r.environments,
		&j.Targets: r.targets, &j.Worktrees: r.worktrees, &j.Tracked: r.tracked,
	}
}

// MarshalJSON writes equal rules as equal bytes, and stored rules as they were stored.
func (r *Rules) MarshalJSON() ([]byte, error) {
	j := rulesJSON{Version: rulesVersion, Include: r.include, Exclude: r.exclude, ToolFiles: &r.names().Names}
	if r.version1 {
		j.Version, j.ToolFiles = 1, nil
	}
	for _, dir := range sortedKeys(r.ignores) {
		for _, f := range r.ignores[dir] {
			j.Ignores = append(j.Ignores, ignoreJSON{rawString(dir), rawString(f.above), rawString(f.text), f.fold})
		}
	}
	for list, set := range j.sets(r) {
		for _, path := range sortedKeys(set) {
			*list = append(*list, rawString(path))
		}
	}
	return json.Marshal(j)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Rules) UnmarshalJSON(data []byte) error {
	var j rulesJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return fmt.Errorf("cannot read the frozen ignore rules: %w", err)
	}
	switch {
	case j.Version == 1:
		j.ToolFiles = new(toolfiles.OfVersion1())
	case j.Version != rulesVersion:
		return fmt.Errorf("the frozen ignore rules have version %d, and this loopproof reads version %d: upgrade loopproof", j.Version, rulesVersion)
	case j.ToolFiles == nil:
		return errors.New("cannot read the frozen ignore rules: they lack the names of tools' files")
	}
	read, err := newRules(Options{Include: j.Include, Exclude: j.Exclude})
	if err != nil {
		return err
	}
	read.tools, read.version1 = indexNames(*j.ToolFiles), j.Version == 1
	for _, f := range j.Ignores {
		read.addIgnore(string(f.Dir), string(f.Above), string(f.Text), f.Fold)
	}
	for list, set := range j.sets(read) {
		for _, path := range *list {
			set[string(path)] = true
		}
	}
	for _, path := range append(j.Tracked, j.Repos...) {
		read.leadTo(string(path))
	}
	*r = *read
	return nil
}

func (r *Rules) addIgnore(dir, above, text string, fold bool) {
	if text != "" {
		r.ignores[dir] = append(r.ignores[dir], compileIgnore(dir, above, text, fold))
	}
}

// rawString survives JSON, which would replace bytes that are not UTF-8. It
// percent-encodes those, NUL and "%".
type rawString string

func (s rawString) MarshalText() ([]byte, error) {
	var text []byte
	for rest := string(s); rest != ""; {
		r, n := utf8.DecodeRuneInString(rest)
		if r == '%' || r == 0 || r == utf8.RuneError && n == 1 {
			text = fmt.Appendf(text, "%%%02X", rest[0])
		} else {
			text = append(text, rest[:n]...)
		}
		rest = rest[n:]
	}
	return text, nil
}

func (s *rawString) UnmarshalText(text []byte) error {
	raw, err := url.PathUnescape(string(text))
	*s = rawString(raw)
	return err
}
