package journal

import (
	"fmt"
	"path"
	"reflect"
	"strings"

	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// A Named is a stored file or tree that a run's record rests on.
type Named struct {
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

// Named lists all that the record names in the blob store, once each. Trees and
// files are found by their types, so a new kind of event is covered, and private.
func (r *Run) Named() []Named {
	n := namer{seen: map[[2]string]bool{}}
	stage := "base"
	for _, entry := range r.Entries {
		if launched, ok := entry.Event.(loop.Launched); ok {
			stage = fmt.Sprint("attempt-", launched.Iteration)
		}
		n.event(fmt.Sprintf("%s/%04d-", stage, entry.Seq), entry.Event)
	}
	return n.found
}

type namer struct {
	found []Named
	seen  map[[2]string]bool
}

func (n *namer) add(named Named) {
	key := [2]string{named.SHA256}
	if !named.Tree {
		key[1] = path.Base(named.Name)
	}
	if named.SHA256 != "" && !n.seen[key] {
		n.seen[key], n.found = true, append(n.found, named)
	}
}

func (n *namer) event(prefix string, event loop.Event) {
	folder, private := prefix+loop.TypeOf(event), true
	switch e := event.(type) {
	case loop.Started:
		n.add(Named{Name: folder + "/ignore-rules.json", SHA256: e.Plan.Rules, Private: true})
	case loop.Launched:
		n.add(Named{Name: folder + "/prompt.md", SHA256: e.Prompt, Private: true})
	case loop.Checked:
		folder, private = prefix+e.Evidence.ID, e.Evidence.Purpose == proof.OnHoldout
		n.add(Named{Name: folder + "/" + e.Evidence.ID + ".json", SHA256: e.Evidence.Blob, Private: private})
	case loop.Scored:
		private = false
	}
	n.walk(reflect.ValueOf(event), folder, "", private)
}

var fileType, treeType = reflect.TypeFor[proof.File](), reflect.TypeFor[proof.TreeID]()

// walk visits a value that is stored under the JSON name field.
func (n *namer) walk(v reflect.Value, folder, field string, private bool) {
	switch {
	case v.Type() == treeType:
		n.add(Named{Name: folder + "/" + field, SHA256: v.String(), Tree: true})
	case v.Type() == fileType:
		file := v.Interface().(proof.File)
		n.add(Named{Name: folder + "/" + field + "/" + file.Name, SHA256: file.SHA256, Private: private})
	case v.Kind() == reflect.Pointer && !v.IsNil():
		n.walk(v.Elem(), folder, field, private)
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Map:
		for _, item := range v.Seq2() {
			n.walk(item, folder, field, private)
		}
	case v.Kind() == reflect.Struct:
		for f, item := range v.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && name != "-" {
				if f.Anonymous {
					name = field
				}
				n.walk(item, folder, name, private)
			}
		}
	}
}
