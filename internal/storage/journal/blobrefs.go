package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// A BlobRef is a stored file or tree that a run's record refers to.
type BlobRef struct {
	// Name says which attempt and event it belongs to, as a slash path. Its end
	// may have been chosen by a command, and is not safe to create.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	// Tree marks a tree's manifest, which names further files.
	Tree bool `json:"tree,omitempty"`
	// Private marks what is not to leave this machine unless that is asked for:
	// prompts, logs, references and the results of held-out tests.
	Private bool `json:"private,omitempty"`
}

// BlobRefs lists every blob that the record refers to, once each. It finds trees and
// files by their Go types, so those of a new kind of event are listed too, as
// private.
func (r *Run) BlobRefs() []BlobRef {
	n := refFinder{seen: map[BlobRef]bool{}}
	stage := "base"
	for _, entry := range r.Entries {
		if launched, ok := entry.Event.(loop.Launched); ok {
			stage = fmt.Sprint("attempt-", launched.Iteration)
		}
		n.event(fmt.Sprintf("%s/%04d-", stage, entry.Seq), entry.Event)
	}
	return n.found
}

type refFinder struct {
	found []BlobRef
	seen  map[BlobRef]bool
	// folder is the Name prefix for the current event. public lists the JSON fields of
	// that event whose files are not private.
	folder string
	public []string
}

func (n *refFinder) add(ref BlobRef) {
	key := ref
	if key.Name = path.Base(key.Name); ref.Tree {
		key.Name = ""
	}
	if ref.SHA256 != "" && !n.seen[key] {
		n.seen[key], n.found = true, append(n.found, ref)
	}
}

func (n *refFinder) event(prefix string, event loop.Event) {
	n.folder, n.public = prefix+loop.TypeOf(event), nil
	switch e := event.(type) {
	case loop.Started:
		n.public = []string{"rubric"}
		n.file("", "ignore-rules.json", e.Plan.Rules)
	case loop.Launched:
		n.file("", "prompt.md", e.Prompt)
	case loop.Checked:
		if n.folder = prefix + e.Evidence.ID; e.Evidence.Purpose != proof.OnHoldout {
			n.public = []string{"", "files"}
		}
		n.file("", e.Evidence.ID+".json", e.Evidence.Blob)
	case loop.ReadinessChecked, loop.Scored, loop.Calibrated:
		n.public = []string{"files", "reply"}
	case loop.Captured:
		n.public = []string{"file", "reply"}
	case loop.CriticFinished:
		if e.Fault == "" {
			n.public = []string{"reply"}
		}
	}
	n.walk(reflect.ValueOf(event), "")
}

func (n *refFinder) file(field, name, sum string) {
	n.add(BlobRef{Name: path.Join(n.folder, field) + "/" + name, SHA256: sum, Private: !slices.Contains(n.public, field)})
}

// walk visits a value that is stored under the JSON name field.
func (n *refFinder) walk(v reflect.Value, field string) {
	switch v.Type() {
	case reflect.TypeFor[proof.TreeID]():
		n.add(BlobRef{Name: n.folder + "/" + field, SHA256: v.String(), Tree: true})
		return
	case reflect.TypeFor[proof.File]():
		file := v.Interface().(proof.File)
		n.file(field, file.Name, file.SHA256)
		return
	case reflect.TypeFor[proof.JudgedEvidence](), reflect.TypeFor[json.RawMessage]():
		// A verdict only repeats evidence that has an event of its own.
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			n.walk(v.Elem(), field)
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			n.walk(item, field)
		}
	case reflect.Struct:
		for f, item := range v.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && name != "-" {
				n.walk(item, cmp.Or(name, field))
			}
		}
	}
}
