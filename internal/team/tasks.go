package team

import (
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/sys/fault"
)

// ReadTasks reads a file with one task a line.
func ReadTasks(name string) ([]string, error) {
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
