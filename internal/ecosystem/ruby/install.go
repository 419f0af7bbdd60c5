package ruby

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/slash"
)

// installs never has a command: Bundler picks each tree's locked versions from the
// gems of the machine. It only says where the base's may be missing.
func installs(r ecosystem.InstallRequest) (steps []ecosystem.Install) {
	for _, lock := range r.Wanted.Own("Gemfile.lock") {
		if r.Back && r.Installed.Text(lock) != r.Wanted.Text(lock) {
			steps = append(steps, ecosystem.Install{Dir: slash.Dir(lock), Reason: lock + " differs, and gems are not reinstalled"})
		}
	}
	return steps
}
