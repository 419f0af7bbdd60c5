package proof

import "slices"

// Building is what the settings say of builds. It holds even where a flag names
// the checks, since their tests may still read build output.
type Building struct {
	// Own are the builds for which the settings give a command.
	Own []Check `json:"own,omitempty"`
	// Off names the detected builds that must not run. "build" is all of them.
	Off []string `json:"off,omitempty"`
	// Required names the detected builds that run in a turn too. "build" is all of them.
	Required []string `json:"required,omitempty"`
}

// Allows reports whether a build may run.
func (b Building) Allows(c Check) bool { return c.Origin != Detected || !namesBuild(b.Off, c) }

// Requires reports whether the settings ask for a build.
func (b Building) Requires(c Check) bool { return c.Origin != Detected || namesBuild(b.Required, c) }

func namesBuild(names []string, c Check) bool {
	return slices.Contains(names, string(KindBuild)) || slices.Contains(names, c.Name)
}
