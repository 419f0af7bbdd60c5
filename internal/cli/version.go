package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// release is set by the linker, in the packages.
var release string

// version is the release, else what Go recorded of the commit: its tag, or a
// pseudo-version, with "+dirty" for uncommitted changes.
var version = cmp.Or(release, recordedVersion(), "devel")

func recordedVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if number, known := strings.CutPrefix(info.Main.Version, "v"); known {
			return number
		}
	}
	return ""
}
