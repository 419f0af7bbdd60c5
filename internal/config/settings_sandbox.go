package config

import "loopproof/internal/proof"

// SandboxSettings confine the commands. The last three also govern --sandbox.
type SandboxSettings struct {
	Sandbox        bool     `json:"sandbox,omitempty" jsonschema:"Confine the builder, the checks and the critic with bubblewrap, on Linux. It covers checks run from hooks too."`
	SandboxNetwork bool     `json:"sandbox_network,omitempty" jsonschema:"Let checks in the sandbox use the network. Default: they have only a loopback of their own."`
	SandboxRead    []string `json:"sandbox_read,omitempty" rule:"line" jsonschema:"Paths under /tmp or /run that commands in the sandbox may read, and an adapter's store of calls."`
	SandboxWrite   []string `json:"sandbox_write,omitempty" rule:"line" jsonschema:"Folders that every command in the sandbox may write to, such as \"~/go/pkg/mod\"."`
}

// Confinement is the sandbox that the settings or the flags ask for, or nil.
func Confinement(s Settings, f Flags) *proof.Sandbox {
	if !s.Sandbox && !f.Sandbox {
		return nil
	}
	box := &proof.Sandbox{Network: s.SandboxNetwork, Read: s.SandboxRead, Write: s.SandboxWrite}
	if s.Holdout != "" {
		box.Holdouts = []string{s.Holdout}
	}
	return box
}
