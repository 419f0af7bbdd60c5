package team

import (
	"cmp"
	"fmt"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/run/engine"
	"loopproof/internal/sys/fault"
)

// Runs returns what a submit queues: o itself or, with a file of tasks, a run
// for each of those, numbered after o's id. With no id, it makes one.
func Runs(o engine.Options, tasksFile string) ([]engine.Options, error) {
	o.RunID = cmp.Or(o.RunID, engine.NewRunID())
	if tasksFile == "" {
		return []engine.Options{o}, nil
	}
	tasks, err := readTasks(tasksFile)
	runs := make([]engine.Options, len(tasks))
	for i, task := range tasks {
		runs[i] = o
		runs[i].Task, runs[i].RunID = task, fmt.Sprint(o.RunID, "-", i+1)
	}
	return runs, err
}

// readTasks reads a file with one task a line.
func readTasks(name string) ([]string, error) {
	text, err := config.ReadText(name)
	if err != nil {
		return nil, fault.Invalid("bad_task_file", "cannot read the tasks: %w", err)
	}
	tasks := parseTasks(text)
	if tasks == nil {
		return nil, fault.Invalid("bad_task_file", "%s holds no task\nWrite one a line. Blank lines, and those that start with # and a space, are passed over.", name)
	}
	return tasks, nil
}

func parseTasks(text string) (tasks []string) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// "#12 is back" is a task, and "# later" a comment.
		if words := strings.Fields(line); len(words) > 0 && strings.Trim(words[0], "#") != "" {
			tasks = append(tasks, strings.TrimSpace(line))
		}
	}
	return tasks
}
