package php

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const unattended = " --no-interaction --no-scripts"

// installs leaves alone a package whose dependencies Composer has not installed.
func installs(r ecosystem.InstallRequest) (steps []ecosystem.Install) {
	for _, p := range r.Wanted.Own(manifest) {
		old, pkg := packageAt(r.Installed, slash.Dir(p)), packageAt(r.Wanted, slash.Dir(p))
		vendor := slash.Join(pkg.dir, pkg.vendorFolder())
		if r.Wanted.Holds(vendor) || !results.Exists(filepath.Join(r.Project, vendor, "composer")) {
			continue
		}
		added := ecosystem.MissingFrom(old.requirements(), pkg.requirements())
		had, locked := old.locked(), pkg.locked()
		step := ecosystem.Install{Dir: pkg.dir, Into: vendor, Adds: len(added) > 0, Inputs: fmt.Sprint(pkg.requirements(), locked, pkg.loaded())}
		stale := had != locked
		if had == "" || locked == "" {
			stale = len(added) > 0 // A change's first lockfile only writes down what was there.
		}
		switch {
		case !stale && len(ecosystem.MissingFrom(old.loaded(), pkg.loaded())) == 0:
			continue
		case !stale:
			step.Command = "composer dump-autoload" + unattended
		case !r.Back && old.installSettings() != pkg.installSettings():
			step.Reason = "it also changes where packages come from, or which plug-ins may run"
		case locked != "":
			step.Command = "composer install" + unattended
		case r.Back:
			step.Reason = fmt.Sprintf("%s asks for %s, and there is no lockfile", p, added[0])
		default:
			step.Command = "composer update" + unattended
		}
		steps = append(steps, step)
	}
	return steps
}

func (pkg composerPackage) installSettings() string {
	return pkg.doc.Only("repositories", "config.allow-plugins", "replace").String()
}

// requirements lists the packages that it asks for, each with its versions. PHP and its extensions are not among them.
func (pkg composerPackage) requirements() (all []string) {
	for _, field := range []string{"require", "require-dev"} {
		wanted := pkg.doc.Table(field)
		for _, name := range match.Filter(wanted.Keys(), func(name string) bool { return strings.Contains(name, "/") }) {
			all = append(all, fmt.Sprint(name, " ", wanted[name]))
		}
	}
	return all
}

// locked is the same for lockfiles with the same packages, and "" without one.
func (pkg composerPackage) locked() string {
	lock := pkg.tree.JSON(slash.Join(pkg.dir, lockfile))
	if lock == nil {
		return ""
	}
	return lock.Only("packages", "packages-dev").String()
}

// loaded lists what the generated autoloader must know: its rules, and each file that a class map takes in.
func (pkg composerPackage) loaded() (all []string) {
	for _, field := range []string{"autoload", "autoload-dev"} {
		formats.Walk("", pkg.doc.Get(field), func(key string, v any) {
			if place, ok := v.(string); ok {
				all = append(all, key+" "+place)
			}
		})
		for _, place := range formats.StringsIn(pkg.doc.At(field, "classmap")) {
			all = append(all, pkg.tree.Under(slash.Join(pkg.dir, place))...)
		}
	}
	slices.Sort(all)
	return all
}
