package allowance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// A Source is what `budget import` reads: a ledger file, or a LoopExec store.
type Source struct {
	Path  string
	Calls []SourceCall
	// Policy is what a LoopExec store has pinned. A file has none.
	Policy *budget.Policy
}

// A SourceCall is one call of a Source.
type SourceCall struct {
	budget.Call
	// Where is its file, and its line if the file has several.
	Where string
}

// The fields that a ledger must have, as fieldName spells them.
const (
	idField    = "callid"
	phaseField = "phase"
)

// fieldName makes call_id, "Call ID" and callId the same.
func fieldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// newSourceCall accepts any printable id, since past calls cannot be renamed.
func newSourceCall(where, id, phase string) (SourceCall, error) {
	id, phase = strings.TrimSpace(id), strings.ToLower(strings.TrimSpace(phase))
	illegible := func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }
	switch {
	case id == "":
		return SourceCall{}, fmt.Errorf("%s: there is no call_id here; give the call one that will not change or, if this is no call, remove it", where)
	case len(id) > 256 || strings.ContainsFunc(id, illegible):
		return SourceCall{}, fmt.Errorf("%s: the call_id %.40q is not one line of UTF-8 text within 256 bytes; correct it, or save the file as UTF-8", where, id)
	case phase == "":
		return SourceCall{}, fmt.Errorf("%s: %q has no phase; fill it in or, if this is no call, remove it", where, id)
	case !budget.ValidPhase(phase):
		return SourceCall{}, fmt.Errorf("%s: a phase cannot be called %.40q; use letters, digits, _ and -", where, phase)
	}
	return SourceCall{budget.Call{ID: id, Phase: phase}, where}, nil
}

// readSource reads a file of JSON, JSON Lines or CSV, or a LoopExec store: one
// scope's folder, or the folder above it. There, scope picks among several.
func readSource(path, scope string) (Source, error) {
	if disk.IsDir(path) {
		return readStore(path, scope)
	}
	l := Source{Path: path}
	data, err := os.ReadFile(path)
	if err == nil {
		l.Calls, err = parseSource(path, data)
	}
	if err != nil {
		return Source{}, fault.Invalid("bad_ledger", "%w\nNothing was imported. A ledger is JSON, JSON Lines or CSV, with a call_id and a phase for each call.", err)
	}
	return l, nil
}

// parseSource goes by what the file holds, and not by what it is called.
func parseSource(name string, data []byte) ([]SourceCall, error) {
	data, _, err := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s is not text; save it as CSV in UTF-8", name)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "").Replace(string(data))
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s is empty; a ledger with no calls has at least its header, or []", name)
	}
	table, tableErr := parseTable(name, text)
	if !errors.Is(tableErr, errNoHeader) || !looksLikeJSON(text) {
		return table, tableErr
	}
	return parseJSON(name, text)
}

func readStore(path, scope string) (Source, error) {
	f, err := findStore(path, scope)
	if err != nil {
		return Source{}, err
	}
	policy, entries, err := f.read(0)
	return Source{Path: string(f), Calls: entries, Policy: policy}, err
}

func findStore(path, scope string) (adapterStore, error) {
	if adapterStore(path).exists() {
		return adapterStore(path), nil
	}
	children, err := os.ReadDir(path)
	var scopes []string
	for _, child := range children {
		if storeOf(path, child.Name()).exists() {
			scopes = append(scopes, child.Name())
		}
	}
	switch {
	case slices.Contains(scopes, scope):
		return storeOf(path, scope), nil
	case len(scopes) == 1:
		return storeOf(path, scopes[0]), nil
	case len(scopes) > 1:
		return "", fault.Invalid("bad_ledger", "%s holds several scopes: %s\nImport one at a time, as in --from %s",
			path, strings.Join(scopes, ", "), filepath.Join(path, scopes[0]))
	}
	return "", fault.Invalid("bad_ledger", "cannot import %s: %w\nGive --from a ledger file, or a folder that has policy.json and calls/.",
		path, cmp.Or(err, errors.New("it holds no LoopExec store")))
}
