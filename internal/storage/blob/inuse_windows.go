package blob

import (
	"errors"

	"golang.org/x/sys/windows"
)

// inUse reports whether a removal failed because the file is open.
func inUse(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }
