package receipt

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/secure-systems-lab/go-securesystemslib/signerverifier"
	"pgregory.net/rapid"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/property"
)

var public = jt.Key.Public().(ed25519.PublicKey)

func newExport(tb testing.TB, private bool) *Export {
	h := jt.Home(tb, tb.TempDir())
	run := jt.Record(tb, h, "r")
	return jt.Must(jt.Must(Open(tb.Context(), h, "r", nil))(tb).Export(tb.Context(), h, run.Outcome(), private))(tb)
}

func written(tb testing.TB, x *Export) []byte {
	var bundle bytes.Buffer
	jt.Check(tb, x.Write(tb.Context(), &bundle, jt.Key))
	return bundle.Bytes()
}

func read(tb testing.TB, bundle []byte, dir string) error {
	_, err := ReadBundle(tb.Context(), "b", bytes.NewReader(bundle), public, dir)
	return err
}

// unpacked is a bundle as any JSON reader sees it.
type unpacked struct {
	dsse.Envelope
	Files map[string][][]byte `json:"stored_files"`
}

func unpack(t *testing.T, bundle []byte) (u unpacked) {
	jt.Check(t, json.Unmarshal(bundle, &u))
	return u
}

// with respells the bundle, with other content for one file, or without it for nil.
func (u unpacked) with(t *testing.T, name string, content []byte) []byte {
	u.Files = maps.Clone(u.Files)
	if u.Files[name] = [][]byte{content}; content == nil {
		delete(u.Files, name)
	}
	return jt.Must(json.MarshalIndent(u, "", "\t"))(t)
}

func TestTheLibraryVerifiesABundle(t *testing.T) {
	x := newExport(t, false)
	u := unpack(t, written(t, x))
	key := jt.Must(signerverifier.NewED25519SignerVerifierFromSSLibKey(&signerverifier.SSLibKey{
		KeyVal: signerverifier.KeyVal{Public: hex.EncodeToString(public)},
	}))(t)
	_, payload, err := jt.Must(dsse.NewEnvelopeVerifier(key))(t).VerifyAndDecode(t.Context(), &u.Envelope)
	jt.Check(t, err)
	if want := `{"_type":"https://in-toto.io/Statement/v1","subject":[{"name":"answers","digest":{"sha256":"` + string(x.Predicate.Candidate); !bytes.HasPrefix(payload, []byte(want)) {
		t.Errorf("the statement begins %.200s", payload)
	}
}

func TestPrivateLogsStayOutUnlessAskedFor(t *testing.T) {
	for private, want := range map[bool]int{false: 0, true: 3} {
		bundle := written(t, newExport(t, private))
		jt.Check(t, read(t, bundle, ""))
		u := unpack(t, bundle)
		all := jt.Must(base64.StdEncoding.DecodeString(u.Payload))(t)
		for _, pieces := range u.Files {
			all = append(all, bytes.Join(pieces, nil)...)
		}
		if got := bytes.Count(all, []byte("PRIVATE")); got != want {
			t.Errorf("private is %t, and the bundle holds %d private texts", private, got)
		}
		for _, name := range []string{"answer.txt", "ev_1.json", "coverage.txt"} {
			if !bytes.Contains(all, []byte(jt.Contents[name])) {
				t.Errorf("the bundle lacks %s", name)
			}
		}
	}
}

func TestEveryByteOfABundleCounts(t *testing.T) {
	bundle := written(t, newExport(t, false))
	for i := range bundle {
		changed := slices.Clone(bundle)
		changed[i] ^= 1 << (i % 8)
		wantRefusal(t, read(t, changed, ""))
		wantRefusal(t, read(t, bundle[:i], ""))
	}
	wantRefusal(t, read(t, append(bundle, "{}"...), ""), "follows its end")
}

func TestAnyForgedEventOfABundleIsNamed(t *testing.T) {
	u := unpack(t, written(t, newExport(t, false)))
	lines := slices.Collect(bytes.Lines(bytes.Join(u.Files[eventsFile], nil)))
	jt.Check(t, read(t, u.with(t, eventsFile, bytes.Join(lines, nil)), ""))
	property.Check(t, func(rt *rapid.T) {
		changed, words := tamper(rt, lines, func(line []byte) []byte {
			return slices.Insert(slices.Clone(line), rapid.IntRange(0, len(line)-1).Draw(rt, "byte"), '1')
		})
		wantRefusal(rt, read(t, u.with(t, eventsFile, bytes.Join(changed, nil)), ""), words...)
	})
}

func TestAnyForgedFileOfABundleIsNamed(t *testing.T) {
	u, parent := unpack(t, written(t, newExport(t, true))), t.TempDir()
	dir := filepath.Join(parent, "out")
	for name := range u.Files {
		wantRefusal(t, read(t, u.with(t, name, nil), dir), name, "is missing")
		if name != eventsFile {
			wantRefusal(t, read(t, u.with(t, name, []byte("other")), dir), name, "has been changed")
		}
	}
	wantRefusal(t, read(t, u.with(t, "../extra", []byte("x")), dir), "../extra", "does not list")
	wantRefusal(t, read(t, jt.Must(json.Marshal(u.Envelope))(t), dir), "are missing")
	if left := jt.Must(os.ReadDir(parent))(t); len(left) > 0 {
		t.Errorf("a bundle that failed left %s behind", left[0].Name())
	}
}

func TestEvenASignedBundleStaysInItsFolder(t *testing.T) {
	x, parent := newExport(t, false), t.TempDir()
	files := x.Predicate.Files
	for _, name := range []string{"../out.txt", filepath.Join(parent, "abs.txt"), "a/../../b", `..\c`, "C:d", ".git/config", "e/.GIT/hooks/f", "GIT~1/config", "g\x00", ""} {
		x.Predicate.Files = slices.Clone(files)
		x.Predicate.Files[len(files)-1].Name, x.content[name] = name, x.content[files[len(files)-1].Name]
		wantRefusal(t, read(t, written(t, x), filepath.Join(parent, "out")), "not a plain name")
	}
	if left := jt.Must(os.ReadDir(parent))(t); len(left) > 0 {
		t.Errorf("%s was written", left[0].Name())
	}
}

func TestAnyNameBecomesAPlainOne(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", ".", "..", ".git", "\xff", "a b", `\`})), 1, 4).Draw(t, "parts")
		name := portable(strings.Join(parts, "/"))
		if !filepath.IsLocal(name) || filepath.ToSlash(filepath.Clean(name)) != name || portable(name) != name {
			t.Fatalf("%q became %q", parts, name)
		}
	})
}

// endless repeats a text for ever, and counts what was taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

func TestAnEndlessBundleIsRefusedEarly(t *testing.T) {
	bundle := string(written(t, newExport(t, false)))
	upTo := func(text string) string { return bundle[:strings.LastIndex(bundle, text)+len(text)] }
	for start, repeated := range map[string]string{
		"": " ", `{"payload":"`: "A", `{"`: "a", `{"signatures":[`: "{},", `{"signatures":`: "[",
		upTo(`"events.jsonl":[`): `"AAAA",`, upTo(`"tree.json":["`): "A", upTo(`"change.patch":[`): `"",`, bundle: " ",
	} {
		rest := &endless{text: strings.Repeat(repeated, 4096)}
		_, err := ReadBundle(t.Context(), "b", io.MultiReader(strings.NewReader(start), rest), public, "")
		if wantRefusal(t, err); rest.taken > 2*maxStatement {
			t.Errorf("it read %d bytes of %q", rest.taken, repeated)
		}
	}
}

func FuzzReadBundle(f *testing.F) {
	bundle := written(f, newExport(f, false))
	f.Add(bundle)
	f.Add([]byte(`{"payload":"e30=","payloadType":"","signatures":[{"keyid":"","sig":""}],"stored_files":{"a":[""]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := read(t, data, ""); err != nil {
			wantRefusal(t, err)
		} else if u := unpack(t, data); len(u.Files[eventsFile]) == 0 {
			t.Error("a bundle verified without events")
		}
	})
}

// A sender can sign anything, so what is read after the signature is input too.
func FuzzSignedFiles(f *testing.F) {
	x, dir := newExport(f, false), f.TempDir()
	listed := x.Predicate.Files
	made := func(name string) []byte {
		var content bytes.Buffer
		if err := x.content[name](&content); err != nil {
			f.Fatal(err)
		}
		return content.Bytes()
	}
	f.Add(made(eventsFile), made(treeFile), made(rulesFile))
	f.Add([]byte("{}\n"), []byte("[{}]"), []byte("null"))
	f.Fuzz(func(t *testing.T, events, entries, rules []byte) {
		x.Predicate.Files = slices.Clone(listed)
		for name, content := range map[string][]byte{eventsFile: events, treeFile: entries, rulesFile: rules} {
			x.content[name] = disk.Bytes(content)
			at := slices.IndexFunc(listed, func(file proof.File) bool { return file.Name == name })
			x.Predicate.Files[at] = proof.File{Name: name, SHA256: blob.SumOf(content).String(), Size: int64(len(content))}
		}
		b, err := ReadBundle(t.Context(), "b", bytes.NewReader(written(t, x)), public, "")
		if err != nil {
			wantRefusal(t, err)
		} else if b.requireSameTree(t.Context(), dir) == nil {
			t.Error("an empty folder passed for the candidate")
		}
	})
}
