package home

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/redact"
)

// IDOf gives a tree's digest as the judge and the events spell it.
func IDOf(t *tree.Tree) proof.TreeID { return proof.TreeID(t.ID().String()) }

// Tree loads a stored tree.
func (h *Home) Tree(id proof.TreeID) (*tree.Tree, error) { return h.TreeBeside(id, &tree.Tree{}) }

// TreeBeside is Tree, made cheaper by a similar tree.
func (h *Home) TreeBeside(id proof.TreeID, similar *tree.Tree) (*tree.Tree, error) {
	parsed, err := tree.ParseID(string(id))
	if err != nil {
		return nil, err
	}
	return h.Blobs.LoadBeside(parsed, similar)
}

// Changes lists what differs between two stored trees.
func (h *Home) Changes(from, to proof.TreeID) ([]tree.Change, error) {
	a, err := tree.ParseID(string(from))
	if err != nil {
		return nil, err
	}
	b, err := tree.ParseID(string(to))
	if err != nil {
		return nil, err
	}
	return h.Blobs.Changes(a, b)
}

// Put stores a picture as it is, or a text without its secrets, durably, and returns its name.
func (h *Home) Put(data []byte) (string, error) { return h.putExact(redact.Bytes(data)) }

func (h *Home) putExact(data []byte) (string, error) {
	sum, err := h.Blobs.Put(data)
	return sum.String(), err
}

// Get returns the bytes with that name.
func (h *Home) Get(name string) ([]byte, error) {
	sum, err := blob.ParseSum(name)
	if err != nil {
		return nil, err
	}
	return h.Blobs.Get(sum)
}

// Lacks reports whether any of the names is that of a blob which is not stored.
func (h *Home) Lacks(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		sum, err := blob.ParseSum(name)
		return err == nil && !h.Blobs.Has(sum)
	})
}

// PutJSON stores a value durably, and returns its name. Its secrets are treated as an event's are.
func (h *Home) PutJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = vaultIn(h.Dir).Conceal(data)
	}
	if err != nil {
		return "", err
	}
	return h.putExact(data)
}

// PutRules stores frozen ignore rules exactly, as the files that they come from are stored.
func (h *Home) PutRules(rules *tree.Rules) (string, error) { return h.PutListing(rules) }

// PutListing stores a value that only lists paths. It is stored exactly, as a tree's manifest is.
func (h *Home) PutListing(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return h.putExact(data)
}

// GetJSON loads what PutJSON stored.
func (h *Home) GetJSON(name string, value any) error {
	data, err := h.Get(name)
	if err != nil {
		return err
	}
	data, _ = vaultIn(h.Dir).Reveal(data)
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("the stored file %s is malformed: %w", name, err)
	}
	return nil
}

// Rules loads frozen ignore rules.
func (h *Home) Rules(name string) (*tree.Rules, error) {
	rules := new(tree.Rules)
	return rules, h.GetJSON(name, rules)
}

// CopyBlob streams a blob to w, and fails if it is missing or damaged.
func (h *Home) CopyBlob(w io.Writer, sum blob.Sum) error {
	content, err := h.Blobs.Reader(sum)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}
