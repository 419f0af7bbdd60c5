//go:build !linux

package pgtest

import (
	"errors"
	"os"
	"os/exec"
)

// Elsewhere, nothing would end the server if the tests were killed.
const supported = false

var quit = os.Kill

func confine(*exec.Cmd) error { return errors.ErrUnsupported }
