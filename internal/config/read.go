package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
	"loopproof/internal/sys/redact"
)

// Load reads the settings in the project's folder. It reports whether there
// is a file at all.
func Load(project string) (s Settings, found bool, err error) {
	return Read(func(name string) ([]byte, error) {
		if isSpecialFile(filepath.Join(project, name)) {
			return nil, fs.ErrNotExist
		}
		return os.ReadFile(filepath.Join(project, name))
	})
}

// isSpecialFile reports a FIFO, socket or device, which no tree holds and whose
// reading may never end.
func isSpecialFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Read is Load for any source of files, such as a stored tree.
func Read(readFile func(string) ([]byte, error)) (s Settings, found bool, err error) {
	data, err := readFile(proof.PolicyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, false, nil
	} else if err != nil {
		return Settings{}, false, err
	}
	s, err = Parse(data)
	return s, true, err
}

// Parse reads the settings file. An empty file sets nothing. Every error is a
// *jsonc.Error, and comes with zero Settings.
func Parse(data []byte) (Settings, error) {
	var s Settings
	if err := jsonc.Parse(proof.PolicyFile, data, &s, valueRules()); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// InstructionsFile is the project's advice to agents.
const InstructionsFile = "LOOPPROOF.md"

// InstructionsPath finds that file, under its present or its older name. It is "" if there is none.
func InstructionsPath(project string) string {
	for _, name := range []string{InstructionsFile, "LOOPCODE.md"} {
		path := filepath.Join(project, name)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && !isSpecialFile(path) {
			return path
		}
	}
	return ""
}

// Instructions reads the first 64 KiB of the project's advice to agents, or gives "".
func Instructions(project string) (string, error) {
	const limit = 64 << 10
	path := InstructionsPath(project)
	if path == "" {
		return "", nil
	}
	text, err := ReadText(path)
	if len(text) > limit {
		text = redact.Text(text)
	}
	return strings.ToValidUTF8(text[:min(len(text), limit)], ""), err
}

// ReadText reads a file that a person typed, however their editor saved it.
func ReadText(name string) (string, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	text, err := jsonc.PlainText(data)
	if err != nil {
		return "", fmt.Errorf("%s is neither UTF-8 nor UTF-16 text; save it as UTF-8", name)
	}
	return string(text), nil
}
