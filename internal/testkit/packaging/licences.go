package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)|-licen[cs]e$`)

// writeLicences gathers the terms of all that a static binary carries with it.
// A module that states none is an error.
func writeLicences(file string) error {
	modules, err := linkedModules()
	if err != nil {
		return err
	}
	text := bytes.NewBufferString("loopproof is built with Go and these modules, unchanged. `go mod download MODULE@VERSION` fetches the source of each.\n")
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		entries, err := os.ReadDir(modules[module])
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licenceName.MatchString(e.Name()) })
		if len(entries) == 0 {
			return fmt.Errorf("%s has no licence in %s", module, modules[module])
		}
		for _, entry := range entries {
			terms, err := os.ReadFile(filepath.Join(modules[module], entry.Name()))
			if err != nil {
				return err
			}
			fmt.Fprintf(text, "\n======== %s: %s ========\n\n%s", module, entry.Name(), terms)
		}
	}
	return os.WriteFile(file, text.Bytes(), 0o644)
}

// linkedModules maps each module that any system's binary links to its folder.
func linkedModules() (map[string]string, error) {
	const format = `{{if .Standard}}Go {{context.GOROOT}}{{else if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}} {{.Module.Dir}}{{end}}`
	modules := map[string]string{}
	for _, system := range []string{"darwin", "linux", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", format, "./cmd/loopproof")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		out, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("listing the modules for %s: %w", system, err)
		}
		for line := range strings.Lines(string(out)) {
			if module, dir, found := strings.Cut(strings.TrimSpace(line), " "); found {
				modules[module] = dir
			}
		}
	}
	return modules, nil
}
