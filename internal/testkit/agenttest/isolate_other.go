//go:build !linux

package agenttest

import (
	"errors"
	"os/exec"
)

func confine(*exec.Cmd) error {
	return errors.New("the agent CLIs are tested only in Linux namespaces")
}
