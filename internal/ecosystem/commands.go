package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const measureWords = match.Words("score scores scoring bench benchmark measure metric metrics eval evaluate review critic render capture captures screenshot ready readiness")

// Scripts lists the files that a measuring command runs. They may lie outside
// the tree, or not exist. A program that one of them runs in turn, or whose
// output another command reads, is what is being measured, unless its name says
// otherwise.
func Scripts(command string, files Files) []string {
	t := newTree(files)
	tr := follow(t, proof.Check{Command: command})
	found := set{}
	for p, role := range tr.roles {
		if role == proof.RoleConfig && t.has(p) && measureWords.Any(nameWords(stem(p))) {
			found[p] = true
		}
	}
	s, _ := readShell(command, "", "")
	for _, c := range s.calls {
		word, _ := program(c)
		if word == "" || !shell.Known(word) || c.observed && !measureWords.Any(nameWords(stem(word))) {
			continue
		}
		if !path.IsAbs(word) {
			word = path.Join(c.dir, word)
		}
		found[word] = true
		if c.name() == "go" {
			for _, p := range t.in(word) {
				found[p] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// NamedScripts lists the scripts that a command reaches through a task or hands to
// another program, as in "blender --python render.py". Only their names tell
// them from the work itself.
func NamedScripts(command string, files Files) (found []string) {
	for _, c := range follow(newTree(files), proof.Check{Command: command}).steps {
		for _, arg := range c.args {
			arg = arg[strings.LastIndexByte(arg, '=')+1:]
			if p, ok := resolve(c.dir, arg); ok && (IsCode(p) || path.Ext(p) == ".gd") && measureWords.Any(nameWords(stem(p))) {
				found = append(found, p)
			}
		}
	}
	return found
}

// Redefined reports whether a command would do something else in the candidate,
// because a task of make's or npm's that it runs has changed.
func Redefined(command string, base, candidate Files) bool {
	steps := func(files Files) []call { return follow(newTree(files), proof.Check{Command: command}).steps }
	return !slices.EqualFunc(steps(base), steps(candidate), func(a, b call) bool { return a.dir == b.dir && slices.Equal(a.args, b.args) })
}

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
		folders = append(folders, slices.Concat(c.launcher, c.args).Values(enteringFlags...)...)
	}
	var found []string
	for _, folder := range folders {
		if rest, ok := strings.CutPrefix(folder+"/", "~/"); ok && vars["HOME"] != nil {
			folder = path.Join(vars["HOME"][0], rest)
		}
		if path.IsAbs(folder) && !strings.ContainsAny(folder, shell.Unknown+rootMark) {
			found = append(found, folder)
		}
	}
	return found
}
