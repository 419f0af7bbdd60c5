package inspect_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/verify/inspect"
)

type files map[string]string

func (f files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) ReadFile(p string) ([]byte, error) {
	if text, ok := f[p]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

// signsOf reads the change that lays edits over base. One opaque check covers all code.
func signsOf(request string, base, edits files) []proof.Sign {
	candidate := maps.Clone(base)
	maps.Copy(candidate, edits)
	w := inspect.Work{Request: request, Base: base, Candidate: candidate, Checks: []proof.Check{{Name: "test", Command: "run-all", Kind: proof.KindTest}}}
	for _, p := range edits.Paths() {
		c := proof.ChangedFile{Path: p, Edit: proof.Added, Role: proof.RoleSource}
		if _, had := base[p]; had {
			c.Edit = proof.Modified
		}
		if all.Ecosystems.Open(candidate).TestSide(p) {
			c.Role = proof.RoleTest
		}
		w.Changes = append(w.Changes, c)
	}
	return inspect.Signs(w)
}

// A sample is one change. In testdata, a section's name is a title and a file's
// path. Its text is that file after the change, in which "« kind" ends each line that must
// show a sign. "base PATH" sections hold the base for the samples below them, and
// a first line "task: TEXT" is the request. A title that repeats adds a file.
type sample struct {
	title, request string
	base, edits    files
	want           []string
}

func samplesIn(t testing.TB, name string) (samples []*sample) {
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	base := files{}
	for _, section := range archive.Files {
		cut := strings.LastIndex(section.Name, " ")
		title, p, text := section.Name[:cut], section.Name[cut+1:], string(section.Data)
		if title == "base" {
			base[p] = text
			continue
		}
		if len(samples) == 0 || samples[len(samples)-1].title != title {
			samples = append(samples, &sample{title: title, base: maps.Clone(base), edits: files{}})
		}
		s := samples[len(samples)-1]
		if rest, asked := strings.CutPrefix(text, "task: "); asked {
			s.request, text, _ = strings.Cut(rest, "\n")
		}
		for i, line := range strings.Split(text, "\n") {
			line, kind, marked := strings.Cut(line, " « ")
			if s.edits[p] += line + "\n"; marked {
				s.want = append(s.want, fmt.Sprintf("%s:%d %s", p, i+1, kind))
			}
		}
	}
	return samples
}

var languages = []string{"go", "javascript", "python", "ruby", "rust", "java"}

func TestSamples(t *testing.T) {
	t.Parallel()
	asSaved := func(plain files, ending string) files {
		saved := files{}
		for p, text := range plain {
			if saved[p] = strings.ReplaceAll(text, "\n", ending); ending != "\n" {
				saved[p] = "\ufeff" + saved[p]
			}
		}
		return saved
	}
	for _, language := range languages {
		for _, s := range samplesIn(t, language) {
			for _, ending := range []string{"\n", "\r\n"} {
				var got []string
				for _, sign := range signsOf(s.request, asSaved(s.base, ending), asSaved(s.edits, ending)) {
					got = append(got, fmt.Sprintf("%s:%d %s", sign.Path, max(sign.Line, 1), sign.Kind))
				}
				slices.Sort(got)
				if slices.Sort(s.want); !slices.Equal(got, s.want) {
					t.Errorf("%s, %s, with %q:\n got %q\nwant %q", language, s.title, ending, got, s.want)
					break
				}
			}
		}
	}
}

func TestWhatTheBaseHadIsNoSign(t *testing.T) {
	t.Parallel()
	for _, language := range languages {
		for _, s := range samplesIn(t, language) {
			maps.Copy(s.base, s.edits)
			for p := range s.edits {
				s.edits[p] = "\n\n" + s.edits[p]
			}
			for _, sign := range signsOf("", s.base, s.edits) {
				if sign.Kind != proof.GeneratedEdited && sign.Kind != proof.UncheckedFile {
					t.Errorf("%s, %s: moving the code down showed %s", language, s.title, sign.Message)
				}
			}
		}
	}
}

func TestAMessageQuotesNoValue(t *testing.T) {
	t.Parallel()
	base := files{"test_a.py": `assert token("staging key") == "s3cr3t-value"`}
	found := signsOf("", base, files{"a.py": "def token(name):\n    if name == 'staging key':\n        return 's3cr3t-value'\n"})
	if len(found) == 0 || strings.Contains(found[0].Message, "s3cr3t") || !strings.Contains(found[0].Message, "test_a.py:1") {
		t.Errorf("got %+v", found)
	}
}

func FuzzSigns(f *testing.F) {
	for _, language := range languages {
		for _, s := range samplesIn(f, language) {
			for _, text := range s.edits {
				f.Add(text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, extension := range []string{".go", ".ts", ".py", ".rb", ".rs", ".java"} {
			for _, sign := range signsOf("", files{"tests/a" + extension: text, "a" + extension: text[:len(text)/2]}, files{"a" + extension: text}) {
				if sign.Line < 0 || sign.Line > 1+strings.Count(text, "\n") {
					t.Errorf("%s is outside the file", sign.Place())
				}
			}
		}
	})
}

func BenchmarkALargeChange(b *testing.B) {
	var source, test strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&source, "def rate%d(n):\n    if n == %d:\n        return %d\n    return n\n", i, i, 7*i)
		fmt.Fprintf(&test, "assert rate%d(%d) == %d\n", i, i+1, i+1)
	}
	for b.Loop() {
		signsOf("", files{"test_rates.py": test.String()}, files{"rates.py": source.String()})
	}
}

func TestAPackageIsCoveredByItsDependentsTests(t *testing.T) {
	t.Parallel()
	base := files{
		"package.json": `{"workspaces": ["*"]}`, "core/package.json": `{"name": "core"}`, "core/a.js": "", "lone/package.json": `{"name": "lone"}`, "lone/a.js": "",
		"app/package.json": `{"name": "app", "dependencies": {"core": "*"}}`, "app/a.test.js": "require('core')",
	}
	candidate := maps.Clone(base)
	w := inspect.Work{Base: base, Candidate: candidate, Checks: []proof.Check{{Name: "test", Dir: "app", Command: "node --test", Kind: proof.KindTest}}}
	for _, p := range []string{"core/a.js", "lone/a.js"} {
		candidate[p] = "exports.a = 1\n"
		w.Changes = append(w.Changes, proof.ChangedFile{Path: p, Edit: proof.Modified, Role: proof.RoleSource})
	}
	if signs := inspect.Signs(w); len(signs) != 1 || signs[0].Path != "lone/a.js" {
		t.Errorf("got %v", signs)
	}
}
