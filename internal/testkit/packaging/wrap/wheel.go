package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var semanticVersion = regexp.MustCompile(`^(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.?(\d+)|-snapshot\.(\d+)\.(g[0-9a-f]+))?$`)

// pythonVersion spells a version as PEP 440 does, keeping its place in the order.
func pythonVersion(version string) (string, error) {
	switch m := semanticVersion.FindStringSubmatch(version); {
	case m == nil:
		return "", fmt.Errorf("a wheel cannot have the version %s: tag the commit as v1.2.3, with -alpha.1, -beta.1 or -rc.1 for a pre-release", version)
	case m[4] != "":
		return m[1] + ".dev" + m[4] + "+" + m[5], nil
	default:
		return m[1] + map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}[m[2]] + m[3], nil
	}
}

// writeWheels writes a wheel for each binary. It is the wheel's script, so no Python runs with it.
func (r release) writeWheels() error {
	version, err := pythonVersion(r.version)
	if err != nil {
		return err
	}
	name := "loopproof-" + version
	for _, b := range r.builds {
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: loopproof\nVersion: %s\nSummary: %s\nLicense: MIT\nDescription-Content-Type: text/markdown\n\n%s",
			version, summary, b.readme.data)
		wheel := "Wheel-Version: 1.0\nGenerator: loopproof\nRoot-Is-Purelib: false\n"
		for tag := range strings.SplitSeq(b.wheelTags, ".") {
			wheel += "Tag: py3-none-" + tag + "\n"
		}
		files := []file{b.program.in(name + ".data/scripts")}
		for _, f := range append([]file{{name: "METADATA", data: []byte(metadata)}, {name: "WHEEL", data: []byte(wheel)}}, b.licences...) {
			files = append(files, f.in(name+".dist-info"))
		}
		files = append(files, record(name+".dist-info/RECORD", files))
		if err := writeZip(filepath.Join(r.dir, name+"-py3-none-"+b.wheelTags+".whl"), files); err != nil {
			return err
		}
	}
	return nil
}

// record lists a wheel's files with their digests, and itself with none.
func record(name string, files []file) file {
	var lines []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		lines = fmt.Appendf(lines, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	return file{name: name, data: fmt.Appendf(lines, "%s,,\n", name)}
}
