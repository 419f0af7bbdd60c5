package elixir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/ecosystem/results"
)

// forgetStaleBuilds makes Mix compile the project's own code again where it would wrongly trust
// times: in a copy, whose _build was made from other files, and after an edit within a second of
// the last compilation. Compiled dependencies are kept.
func forgetStaleBuilds(s *results.Shim) (err error) {
	// An application of an umbrella builds two folders up.
	for _, top := range []string{s.Dir, filepath.Join(s.Dir, "..", "..")} {
		if _, inside := s.Folders.Rel(top); !inside || !s.Folders.First("mix "+top) || leadsOutside(s.Folders, filepath.Join(top, "_build")) {
			continue
		}
		for _, record := range results.Glob(top, "_build/*/lib/*/.mix/compile.elixir") {
			app := filepath.Dir(filepath.Dir(record))
			if !results.Exists(filepath.Join(top, "deps", filepath.Base(app))) && (s.Folders.Copy || editedAsBuilt(top, record)) {
				err = errors.Join(err, os.RemoveAll(filepath.Join(app, ".mix")), os.RemoveAll(filepath.Join(app, "ebin")))
			}
		}
	}
	return err
}

func leadsOutside(f results.Folders, path string) bool {
	_, inside := f.Rel(results.Resolved(path))
	return !inside
}

// editedAsBuilt reports whether a source file bears the same second as Mix's record of a compilation.
func editedAsBuilt(top, record string) bool {
	second := func(file string) int64 {
		info, err := os.Stat(file)
		if err != nil {
			return 0
		}
		return info.ModTime().Unix()
	}
	built := second(record)
	return slices.ContainsFunc(results.Glob(top, "{lib,test/support,apps/*/lib}/**/*.ex"), func(file string) bool { return second(file) == built })
}
