package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// Builds says how an ecosystem's projects make the files that their checks may read.
type Builds struct {
	// Find lists each package's build.
	Find func(t *Tree) []Build
	// Before lists, in order, the tasks that the project puts before a check.
	Before func(t *Tree, c proof.Check) []proof.Check
	// Loads lists the paths that a check may load without spelling them out, given
	// the files that it is known to run. They need not be in the tree.
	Loads func(t *Tree, c proof.Check, files []string) []string
	// Compilers do nothing but turn a project's files into others. They are written as Tools' names are.
	Compilers match.Words
	// Records are the extensions of the files in which a compiler notes what is up to date.
	Records match.Words
}

// A Build makes files from one package's source.
type Build struct {
	// Check has a Dir, but no Command if the way to build is not known.
	proof.Check
	// Outputs are the files and folders that the project says it makes.
	Outputs []string
	// Offered are paths that its users load. Where they are ignored, they can only be its output.
	Offered []string
}

// usualOutput is the folder that holds build output in any kind of project.
const usualOutput = "dist"

// BuildCheck is the check that runs a package's build task, named as detection names it.
func BuildCheck(task, dir, command string) proof.Check {
	c := proof.Check{Name: task, Kind: proof.KindBuild, Dir: dir, Command: command, Origin: proof.Detected}
	if dir != "" {
		c.Name += "@" + dir
	}
	return c
}

// leaves identifies the steps that do more than start others. Unlike Work, it has
// those that only copy files, which may be all that a build does.
func (tr *Trace) leaves() match.Set {
	all := match.Set{}
	for key := range tr.Work {
		all[key] = true
	}
	for _, s := range tr.Steps {
		if s.Kind == InertStep && match.Words("cp mv tee").Has(s.Name()) {
			all[workKey(s.Call)] = true
		}
	}
	return all
}

// Makes reports whether the commands may make a file.
func (tr *Trace) Makes() bool {
	return len(tr.leaves()) > 0 || strings.Contains(tr.Text(), ">")
}

// Includes reports whether the commands do all that other's do.
func (tr *Trace) Includes(other *Trace) bool {
	for file, tasks := range other.Tasks {
		if len(other.leaves()) == 0 && !tr.Tasks[file].Holds(tasks) {
			return false
		}
	}
	return len(other.leaves())+len(other.Tasks) > 0 && tr.leaves().Holds(other.leaves())
}

// A build that nobody asked for must not have effects beyond its folder. These
// programs, and these words in a verb or a task's name, are the signs of one that may.
const (
	outwardPrograms = match.Words("sudo doas su docker docker-compose podman buildah kubectl helm terraform ansible-playbook aws gcloud gsutil az ssh scp curl wget apt apt-get brew")
	outwardVerbs    = match.Words("deploy publish release upload push migrate seed install login")
)

// StaysHome reports whether the commands show no sign of deploying, downloading,
// installing or waiting for ever.
func (tr *Trace) StaysHome() bool {
	return !slices.ContainsFunc(tr.Steps, func(s Step) bool {
		if s.Is(outwardPrograms) || s.Args.Has("--watch", "--global") {
			return true
		}
		if s.Kind == InertStep || s.Kind == ReadingStep {
			return false
		}
		words := match.NameWords(slash.Stem(s.Name()))
		for _, p := range s.Executes {
			words = append(words, match.NameWords(slash.Stem(p))...)
		}
		for _, verb := range s.Args.Operands("--mode --configuration --config --profile -c -p") {
			words = append(words, strings.Split(verb, ":")...)
		}
		return outwardVerbs.Any(words) && s.Name() != "install"
	})
}

// fileTools are the programs of any Unix system that pack or prepare files.
const fileTools = match.Words("cd chmod ln tar gzip zip awk date git")

// OnlyCompiles reports whether every command is known to do nothing but turn the
// project's files into others, or is a script of the project's own.
func (tr *Trace) OnlyCompiles() bool {
	compilers := Tools{Names: fileTools + tr.Tree.Words(func(d *Descriptor) match.Words { return d.Builds.Compilers })}
	return tr.StaysHome() && !slices.ContainsFunc(tr.Steps, func(s Step) bool {
		if slices.ContainsFunc(s.Args[1:], leavesProject) {
			return true
		}
		return s.Kind == UnknownStep && compilers.nameOf(s.Name(), s.Args, "") == ""
	})
}

// leavesProject reports whether an argument is a path that may lie outside the project.
func leavesProject(arg string) bool {
	if path.IsAbs(arg) {
		return arg != "/dev/null" && !strings.Contains(arg, shell.RootMark)
	}
	return match.HasAnyPrefix(arg, "~", shell.UnknownVariable+"/")
}
