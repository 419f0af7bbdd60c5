package ruby

import (
	"cmp"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// rakefiles are the names that rake looks for, in order.
const rakefiles = match.Words("rakefile Rakefile rakefile.rb Rakefile.rb")

var (
	// runnerTask gives the class that makes a task, and the task's name if it is given one.
	runnerTask = match.Regexp(`\b(Rake::TestTask\.new|Minitest::TestTask\.create|RSpec::Core::RakeTask\.new)\b(?:[( ] *(?::|["'])([\w:]+)|\( *(\w+):)?`)
	// otherTestTask matches the other ways in which a Rakefile gets a task named test.
	otherTestTask = match.Regexp(`(?m)^\s*task[( ]+(?::test\b|["']test["']|test:)|\.load_tasks\b|\bHoe\.spec\b`)
	defaultTask   = match.Regexp(`(?m)^\s*task[( ]+(?:default:|:default *=>)(.*)`)
	taskName      = match.Regexp(`\w[\w:]*`)
)

// A task is one that a Rakefile plainly has a runner make.
type task struct{ name, runner string }

func runnerTasks(rakefile string) (tasks []task) {
	for _, m := range runnerTask.Compiled().FindAllStringSubmatch(uncommented(rakefile), -1) {
		if strings.HasPrefix(m[1], "RSpec") {
			tasks = append(tasks, task{cmp.Or(m[2], m[3], "spec"), "rspec"})
		} else {
			tasks = append(tasks, task{cmp.Or(m[2], m[3], "test"), "minitest"})
		}
	}
	return tasks
}

// testTask names the task that runs the tests other than RSpec's, or is "". A
// task in a namespace goes by a name that we do not work out.
func testTask(rakefile string) string {
	tasks := match.Filter(runnerTasks(rakefile), func(t task) bool { return t.runner == "minitest" })
	switch text := uncommented(rakefile); {
	case slices.Contains(tasks, task{"test", "minitest"}), otherTestTask.Matches(text):
		return "test"
	case len(tasks) == 1 && !match.Mentions(text, "namespace"):
		return tasks[0].name
	}
	return ""
}

// harmlessToRake matches the options that neither keep a task from running nor run another.
var harmlessToRake = match.Regexp(`^(?:-[qsvt]|--(?:quiet|silent|verbose|trace))$`)

// followRake takes the whole Rakefile for a check file, since any Ruby in it can
// change what a task does. It follows only the tasks that a runner makes.
func followRake(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	if c.Name() != "rake" {
		return ecosystem.NotATask
	}
	file := tr.Tree.Nearest(c.Dir, rakefiles.List()...)
	for _, named := range c.Args.Values("-f", "--rakefile") {
		file, _ = shell.Resolve(c.Dir, named)
	}
	if !tr.Tree.Has(file) {
		return ecosystem.NotATask
	}
	// One nearer, or earlier among the names, would be read in its place.
	tr.Mark(c.Dir, rakefiles.List(), proof.RoleConfig)
	tr.Mark(slash.Dir(file), append(rakefiles.List(), "rakelib/*.rake"), proof.RoleConfig)
	tr.Roles[file] = proof.RoleConfig
	text := tr.Tree.Text(file)
	tr.AddText(text)
	tr.Task(file, "")

	asked := goals(c.Args, text)
	tasks := match.Filter(runnerTasks(text), func(t task) bool { return slices.Contains(asked, t.name) })
	certain := c.Certain && c.Args.OnlyOptions(harmlessToRake) && !match.Mentions(text, "namespace")
	for _, t := range tasks {
		tr.Run(shell.Call{Dir: slash.Dir(file), Args: shell.Command{t.runner}, Certain: certain, Optional: c.Optional})
	}
	if len(tasks) == 0 || len(tasks) < len(asked) {
		tr.Unreadable(c)
	}
	return ecosystem.PartlyFollowed
}

// goals are the tasks that a call asks for: its own, or else those that the default needs.
func goals(c shell.Command, rakefile string) []string {
	named := match.Filter(c.Operands("-f --rakefile -I -r -R"), func(word string) bool { return !strings.Contains(word, "=") })
	if m := defaultTask.Groups(uncommented(rakefile)); m != nil && len(named) == 0 {
		// The "i" and the "w" of %i[] and %w[] name no task.
		return match.Filter(taskName.Compiled().FindAllString(m[1], -1), func(name string) bool { return len(name) > 1 })
	}
	return named
}
