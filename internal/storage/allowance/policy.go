package allowance

import (
	"fmt"
	"path/filepath"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/jsonc"
)

// A policyFile is an allowance in LoopExec's format. Adapters hash it, so the
// order of its fields is part of the format.
type policyFile struct {
	SchemaVersion int            `json:"schema_version"`
	Scope         string         `json:"scope" rule:"scope"`
	MaxCalls      int            `json:"max_calls" rule:"nonnegative"`
	PhaseLimits   map[string]int `json:"phase_limits" rule:"nonnegative"`
}

func policyRules() jsonc.Rules { return jsonc.Rules{"scope": {Clean: budget.CleanScope}} }

// Validate implements jsonc.Validator.
func (p *policyFile) Validate(n jsonc.Node) error {
	switch phase, invalid := budget.InvalidPhase(p.PhaseLimits); {
	case p.SchemaVersion != storeVersion:
		return n.Invalid(fmt.Sprintf("has the schema_version %d", p.SchemaVersion), "only 1 is known")
	case len(p.PhaseLimits) == 0:
		return n.Invalid("lists no phase, so it would refuse every call", `fill in phase_limits, as in {"builder": 4}`)
	case invalid:
		return n.Invalid(fmt.Sprintf("cannot limit a phase called %q", jsonc.Excerpt(phase)), budget.PhaseForm)
	}
	return nil
}

// ReadPolicy reads a policy file, as leniently as the settings.
func ReadPolicy(file string) (budget.Policy, error) {
	var p policyFile
	err := jsonc.ReadFile(file, &p, policyRules())
	return budget.Policy{Scope: p.Scope, Allowance: budget.Allowance{MaxCalls: p.MaxCalls, PhaseLimits: p.PhaseLimits}, File: file}, err
}

// LoadPolicy reads the policy that an adapter names, for the store in storeDir.
// An empty name is refused, so that an adapter's unset variable never selects
// another allowance. Without needsStore, storeDir may be empty.
func LoadPolicy(file, storeDir string, needsStore bool) (*budget.Policy, error) {
	const remedy = "Give both --policy and --store-dir, or neither to use the settings."
	if file == "" {
		return nil, fault.New(halt.InvariantFailed, "bad_policy", "no policy file is named\n"+remedy)
	}
	p, err := ReadPolicy(file)
	if err != nil {
		return nil, fault.New(halt.InvariantFailed, "bad_policy", "the policy cannot be used: %w", err)
	}
	if storeDir == "" && needsStore {
		return nil, fault.Invalid("bad_store_dir", "no store folder is named\n"+remedy)
	}
	if p.File, err = filepath.Abs(p.File); err != nil {
		return nil, err
	}
	p.StoreDir = storeDir
	p.File, err = filepath.EvalSymlinks(p.File)
	return &p, err
}
