package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"path/filepath"
)

//go:embed launcher.js
var launcher []byte

// A manifest is a package.json. It has no scripts, so installing runs nothing.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	License     string            `json:"license"`
	Bin         map[string]string `json:"bin,omitempty"`
	Engines     map[string]string `json:"engines,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
	OS          []string          `json:"os,omitempty"`
	CPU         []string          `json:"cpu,omitempty"`
	// Unplugged has Yarn unpack the package, since a binary cannot run from a zip file.
	Unplugged bool `json:"preferUnplugged,omitempty"`
}

// writeNPM writes a package for each binary, and one that depends on them all. A package
// manager installs only the one that suits the machine.
func (r release) writeNPM() error {
	main := manifest{
		Name: "loopproof", Description: summary, Bin: map[string]string{"loopproof": "bin/loopproof.js"},
		Engines: map[string]string{"node": ">=18"}, Optional: map[string]string{},
	}
	for _, b := range r.builds {
		platform := b.npmOS + "-" + b.npmCPU
		m := manifest{Name: "loopproof-" + platform, Description: "The loopproof binary for " + platform, OS: []string{b.npmOS}, CPU: []string{b.npmCPU}, Unplugged: true}
		main.Optional[m.Name] = r.version
		if err := r.writePackage(m, append([]file{b.program.in("bin")}, b.licences...)); err != nil {
			return err
		}
	}
	first := r.builds[0]
	return r.writePackage(main, []file{{"bin/loopproof.js", launcher, true}, first.readme, first.licences[0]})
}

// writePackage names the file as `npm pack` would.
func (r release) writePackage(m manifest, files []file) error {
	m.Version, m.License = r.version, "MIT"
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(m); err != nil {
		return err
	}
	return writeTarball(filepath.Join(r.dir, m.Name+"-"+r.version+".tgz"), "package", append([]file{{name: "package.json", data: text.Bytes()}}, files...))
}
