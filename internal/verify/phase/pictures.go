package phase

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"loopproof/internal/sys/redact"
)

// A Picture is a stored file that a command is given a copy of, outside the
// deliverable. Most are pictures.
type Picture struct {
	ID string `json:"id"`
	// File is where the copy is. The stage fills it in.
	File   string          `json:"file,omitempty"`
	SHA256 string          `json:"sha256,omitempty"`
	Pose   json.RawMessage `json:"pose,omitempty"`
}

// writeInputs writes the request's pictures, rubric and patch into the stage, and
// fills in their paths.
func (s *Stage) writeInputs(r *Request) (err error) {
	write := func(name string, data []byte) string {
		file := filepath.Join(s.dir, "given", name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(file), 0o700)
		}
		if err == nil {
			err = os.WriteFile(file, data, 0o600)
		}
		return file
	}
	fetch := func(name, sum string) string {
		var data []byte
		if err == nil {
			data, err = r.Read(sum)
		}
		return write(name, data)
	}
	r.Views, r.References = slices.Clone(r.Views), slices.Clone(r.References)
	for i, v := range r.Views {
		if v.SHA256 != "" {
			r.Views[i].File = fetch(fmt.Sprintf("view-%d-%s.png", i+1, safeFileName(v.ID)), v.SHA256)
		}
	}
	for i, f := range r.References {
		r.References[i].File = fetch(fmt.Sprintf("reference-%d-%s", i+1, safeFileName(path.Base(f.ID))), f.SHA256)
	}
	if r.RubricHash != "" {
		r.Rubric = fetch("rubric.json", r.RubricHash)
	}
	if r.Patch != "" {
		r.Diff = write("change.diff", []byte(redact.Values(r.Patch)))
	}
	return err
}

// safeFileName makes a name that is safe for a file, and keeps its ending.
func safeFileName(name string) string {
	runes := []rune(name)
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-') {
			return r
		}
		return '_'
	}, string(runes[max(0, len(runes)-60):]))
}

// Pictures lists the copies of the views, then those of the references.
func (s *Stage) Pictures() (files []string) {
	for _, p := range slices.Concat(s.request.Views, s.request.References) {
		files = append(files, p.File)
	}
	return files
}
