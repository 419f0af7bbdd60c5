package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const measureWords = match.Words("score scores scoring bench benchmark measure metric metrics eval evaluate review critic render capture captures screenshot ready readiness")

// Scripts lists the files that a scoring or capturing command runs. They may lie
// outside the tree, or not exist. It leaves out what is being measured: a program
// that one of them runs, or whose output is piped on, unless it has a name like "score".
func (r *Registry) Scripts(command string, files Files) []string {
	t := r.Open(files)
	tr := t.Follow(proof.Check{Command: command})
	found := match.Set{}
	for p, role := range tr.Roles {
		if role == proof.RoleConfig && t.Has(p) && measureWords.Any(match.NameWords(slash.Stem(p))) {
			found[p] = true
		}
	}
	s, _ := r.ReadShell(command, "", "")
	for _, c := range s.Calls {
		word, _ := r.Program(c)
		if word == "" || !shell.Known(word) || c.Observed && !measureWords.Any(match.NameWords(slash.Stem(word))) {
			continue
		}
		if !path.IsAbs(word) {
			word = path.Join(c.Dir, word)
		}
		found[word] = true
		if r.runsFolders(c) {
			for _, p := range t.In(word) {
				found[p] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// NamedScripts lists the scripts that a command reaches through a task or hands to
// another program, as in "blender --python render.py". Only their names tell
// them from the work itself.
func (r *Registry) NamedScripts(command string, files Files) (found []string) {
	for _, c := range r.spelledOut(command, files) {
		for _, arg := range c.Args {
			arg = arg[strings.LastIndexByte(arg, '=')+1:]
			if p, ok := shell.Resolve(c.Dir, arg); ok && r.IsCode(p) && measureWords.Any(match.NameWords(slash.Stem(p))) {
				found = append(found, p)
			}
		}
	}
	return found
}

// Redefined reports whether a command would do something else in the candidate,
// because a task that it runs has changed.
func (r *Registry) Redefined(command string, base, candidate Files) bool {
	same := func(a, b Step) bool { return a.Dir == b.Dir && slices.Equal(a.Args, b.Args) }
	return !slices.EqualFunc(r.spelledOut(command, base), r.spelledOut(command, candidate), same)
}

// spelledOut lists the steps that a command and its tasks spell out, outside any script file.
func (r *Registry) spelledOut(command string, files Files) []Step {
	return match.Filter(r.Open(files).Follow(proof.Check{Command: command}).Steps, func(s Step) bool { return s.Depth == 0 && s.Kind != TaskStep })
}

// folderFlags make the tools of many ecosystems work in another folder.
const folderFlags = match.Words("-C --directory --cwd --dir --prefix")

// Entered lists the absolute paths of the folders that a command moves into, as
// far as can be told from its text and its environment.
func (r *Registry) Entered(command string, environ []string) []string {
	vars := map[string][]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = []string{value}
	}
	s, _ := shell.Read(command, shell.Start{Dir: ".", Vars: vars, Launchers: r.joined().launchers})
	flags := folderFlags + r.Words(func(d *Descriptor) match.Words { return d.Commands.FolderFlags })
	folders := s.Entered
	for _, c := range s.Calls {
		folders = append(folders, slices.Concat(c.Launcher, c.Args).Values(flags.List()...)...)
	}
	var found []string
	for _, folder := range folders {
		if rest, ok := strings.CutPrefix(folder+"/", "~/"); ok && vars["HOME"] != nil {
			folder = path.Join(vars["HOME"][0], rest)
		}
		if path.IsAbs(folder) && !strings.ContainsAny(folder, shell.Unknown+shell.RootMark) {
			found = append(found, folder)
		}
	}
	return found
}
