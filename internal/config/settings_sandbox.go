package config

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
)

// SandboxSettings are written as true, false, or an object. An object turns the
// sandbox on, unless it says otherwise.
type SandboxSettings sandboxObject

type sandboxObject struct {
	Enabled   bool     `json:"enabled,omitempty" jsonschema:"With false, the other keys apply only under --sandbox. Default: true."`
	Network   bool     `json:"network,omitempty" jsonschema:"Let the checks use the network. Default: they have only a loopback of their own."`
	Read      []string `json:"read,omitempty" rule:"line" jsonschema:"Paths under /tmp or /run that every command may read."`
	Write     []string `json:"write,omitempty" rule:"line" jsonschema:"Folders that every command may write to. A path starts at the project, or at ~."`
	StoreDirs []string `json:"store_dirs,omitempty" rule:"line" jsonschema:"Folders that an adapter may give to budget reserve as its --store-dir."`
}

// DecodeNode implements jsonc.Decoder.
func (s *SandboxSettings) DecodeNode(n jsonc.Node) error {
	switch n.Kind() {
	case 't', 'f':
		s.Enabled = n.Kind() == 't'
		return nil
	case '{':
		s.Enabled = true
		return n.Decode((*sandboxObject)(s), "")
	}
	return n.WrongType("true, false or an object", `write true, or as in {"network": true}`)
}

// Confinement is the sandbox that the settings or the flags ask for, or nil.
func Confinement(s Settings, f Flags) *proof.Sandbox {
	if !On(f.Sandbox, s.Sandbox.Enabled) {
		return nil
	}
	box := &proof.Sandbox{Network: s.Sandbox.Network, Read: s.Sandbox.Read, Write: s.Sandbox.Write, StoreDirs: s.Sandbox.StoreDirs}
	if s.Holdout != "" {
		box.Holdouts = []string{s.Holdout}
	}
	return box
}
