package receipt

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/property"
)

var secret = []byte("a secret")

type attested struct {
	*Receipt
	home *home.Home
}

func newAttested(t *testing.T) attested {
	h := jt.Home(t, t.TempDir())
	jt.Record(t, h, "r")
	return attested{jt.Must(Attest(t.Context(), h, "r", secret, "owner"))(t), h}
}

// forge is what someone with the store and without the key can do: write any
// events and attestation, with every hash of the chain in order.
func (a attested) forge(t *testing.T, events []eventlog.Event, attestation journal.Attestation) *home.Home {
	forged := jt.Must(eventlog.Open(t.Context(), filepath.Join(t.TempDir(), "events.db")))(t)
	t.Cleanup(func() { _ = forged.Close() })
	stream := jt.Must(a.home.Events.Stream(t.Context(), journal.RunStream("r")))(t)
	jt.Check(t, forged.Update(t.Context(), func(tx *eventlog.Tx) error {
		jt.Check(t, tx.Create(stream))
		_, err := tx.Append(stream.Name, 0, events...)
		return err
	}))
	jt.Check(t, journal.Attest(t.Context(), forged, attestation))
	return &home.Home{Dir: a.home.Dir, Events: forged, Blobs: a.home.Blobs}
}

// wantRefusal wants exit 13, in words that say which part is at fault.
func wantRefusal(t interface{ Fatalf(string, ...any) }, err error, words ...string) {
	if f, ok := errors.AsType[*fault.Error](err); !ok || f.Reason != halt.ObjectiveUnverified {
		t.Fatalf("want a receipt that does not verify (%q), got: %v", words, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("want %q in: %v", word, err)
		}
	}
}

// tamper changes a list in one way at one place, and says how that must be named.
func tamper[T any](t *rapid.T, list []T, edit func(T) T) (changed []T, words []string) {
	changed = slices.Clone(list)
	i := rapid.IntRange(0, len(list)-1).Draw(t, "place")
	event, last := fmt.Sprintf("event %d (", i+1), i == len(list)-1
	switch how := rapid.SampledFrom([]string{"edit", "drop", "swap", "cut", "insert"}).Draw(t, "how"); {
	case how == "drop" && !last:
		return slices.Delete(changed, i, i+1), []string{event, "dropped"}
	case how == "swap" && !last:
		j := rapid.IntRange(i+1, len(list)-1).Draw(t, "other")
		changed[i], changed[j] = changed[j], changed[i]
		return changed, []string{event, "moved"}
	case how == "cut" && i > 0:
		return changed[:i], []string{event, "cut off"}
	case how == "insert":
		return slices.Insert(changed, i, edit(list[i])), []string{event, "inserted"}
	}
	changed[i] = edit(list[i])
	return changed, []string{event, "edited"}
}

func TestAnyForgedEventIsNamed(t *testing.T) {
	a := newAttested(t)
	jt.Must(Verify(t.Context(), a.forge(t, a.events, *a.Attestation), "r", secret))(t)
	property.Check(t, func(rt *rapid.T) {
		events, words := tamper(rt, a.events, func(e eventlog.Event) eventlog.Event {
			switch rapid.SampledFrom([]string{"body", "type", "version", "key", "time"}).Draw(rt, "field") {
			case "body":
				e.Body = append([]byte(`{"more":1,`), e.Body[1:]...)
			case "type":
				e.Type += "x"
			case "version":
				e.Version++
			case "key":
				e.Key = "k"
			case "time":
				e.Time = e.Time.Add(time.Nanosecond)
			}
			return e
		})
		forged := a.forge(t, events, *a.Attestation)
		_, err := Verify(t.Context(), forged, "r", secret)
		wantRefusal(rt, err, words...)
		_, err = Attest(t.Context(), forged, "r", secret, "owner")
		wantRefusal(rt, err, words...)
	})
}

func TestAForgedAttestationFails(t *testing.T) {
	a := newAttested(t)
	for name, edit := range map[string]func(*journal.Attestation){
		"by":    func(at *journal.Attestation) { at.By += "x" },
		"time":  func(at *journal.Attestation) { at.At = at.At.Add(time.Nanosecond) },
		"hmac":  func(at *journal.Attestation) { at.HMAC = sign(*at, nil) },
		"marks": func(at *journal.Attestation) { at.Events = at.Events[:3] },
	} {
		t.Run(name, func(t *testing.T) {
			attestation := *a.Attestation
			edit(&attestation)
			forged := a.forge(t, a.events[:len(attestation.Events)], attestation)
			for _, key := range [][]byte{secret, nil} {
				_, err := Verify(t.Context(), forged, "r", key)
				wantRefusal(t, err, "another key, or has been altered")
			}
		})
	}
}

func TestAnEditBeforeTheAttestationBreaksTheSeal(t *testing.T) {
	a := newAttested(t)
	events := slices.Clone(a.events)
	events[5].Body = bytes.Replace(events[5].Body, []byte("passed"), []byte("failed"), 1)
	_, err := Attest(t.Context(), a.forge(t, events, journal.Attestation{RunID: "other"}), "r", secret, "owner")
	wantRefusal(t, err, "the verdict of attempt 1")
}

// copyState returns a copy of the state folder, which nothing has open.
func (a attested) copyState(t *testing.T) string {
	dir := t.TempDir()
	jt.Check(t, os.CopyFS(dir, os.DirFS(a.home.Dir)))
	return dir
}

func TestAnyEditedRowFails(t *testing.T) {
	a := newAttested(t)
	for statement, words := range map[string]string{
		`UPDATE events SET body = replace(body, 'passed', 'failed') WHERE seq = 6`:            "event 6",
		`DELETE FROM events WHERE stream = 'run/r' AND seq = 4`:                               "event 4",
		`DELETE FROM events WHERE stream = 'run/r' AND seq > 7`:                               "event 8",
		`UPDATE streams SET scope = 'other' WHERE name = 'run/r'`:                             "index entry",
		`DELETE FROM events WHERE stream = 'attestation/r'`:                                   "attestation/r",
		`DELETE FROM events WHERE stream = 'run/r'; DELETE FROM streams WHERE name = 'run/r'`: "all its events are gone",
		`DROP TABLE events`: "is damaged",
		`UPDATE events SET seq = -seq WHERE seq IN (3, 4); UPDATE events SET seq = 7 + seq WHERE seq < 0`: "event 3: it does not match|event 4: it does not match",
		`DELETE FROM events WHERE seq IN (2, 7, 8); UPDATE events SET time = 'x' WHERE seq = 4`:           "event 2: it is missing\n|event 4: it holds a value|event 7: it is missing, with all up to event 8\nDo not",
	} {
		dir := a.copyState(t)
		db := jt.Must(sql.Open("sqlite", filepath.Join(dir, "events.db")))(t)
		jt.Must(db.Exec(statement))(t)
		jt.Check(t, db.Close())
		_, err := Verify(t.Context(), jt.Home(t, dir), "r", secret)
		wantRefusal(t, err, strings.Split(words, "|")...)
	}
}

func TestAnyChangedOrMissingFileIsNamed(t *testing.T) {
	a := newAttested(t)
	blobs := map[string][]byte{}
	for name, content := range jt.Contents {
		blobs[name] = []byte(content)
	}
	for _, named := range a.Run.BlobRefs() {
		blobs[named.SHA256[:12]] = jt.Must(a.home.Get(named.SHA256))(t)
	}
	for name, content := range blobs {
		for how, spoil := range map[string]func(file string) error{
			"is missing": os.Remove,
			"has been changed": func(file string) error {
				data := jt.Must(os.ReadFile(file))(t)
				data[bytes.Index(data, content)+len(content)-1] ^= 1
				return os.WriteFile(file, data, 0o600)
			},
		} {
			dir := a.copyState(t)
			file := jt.Must(a.home.Blobs.Locate([]blob.Sum{blob.SumOf(content)}))(t)[0]
			rel, _ := disk.Within(jt.Must(filepath.EvalSymlinks(a.home.Dir))(t), file)
			jt.Check(t, spoil(filepath.Join(dir, rel)))
			_, err := Verify(t.Context(), jt.Home(t, dir), "r", secret)
			// A file that was removed with its tree's list can no longer be named.
			if wantRefusal(t, err, how); !strings.Contains(err.Error(), name) && how != "is missing" {
				t.Errorf("want %s in: %v", name, err)
			}
		}
	}
}
