package runner

import (
	"path"
	"slices"
	"strings"
)

// enteringFlags make a tool work in another folder.
var enteringFlags = []string{"-C", "--directory", "--cwd", "--dir", "--prefix", "--manifest-path"}

// Entered lists the absolute paths of the folders that a command moves into, as
// far as can be told from its text and its environment.
func Entered(command string, environ []string) []string {
	vars := map[string][]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = []string{value}
	}
	s, _ := readShellWith(command, ".", vars)
	folders := s.entered
	for _, c := range s.calls {
		folders = append(folders, call{args: slices.Concat(c.launcher, c.args)}.values(enteringFlags...)...)
	}
	var found []string
	for _, folder := range folders {
		if rest, ok := strings.CutPrefix(folder+"/", "~/"); ok && vars["HOME"] != nil {
			folder = path.Join(vars["HOME"][0], rest)
		}
		if path.IsAbs(folder) && !strings.ContainsAny(folder, unknown+rootMark) {
			found = append(found, folder)
		}
	}
	return found
}
