//go:build !linux && !darwin

package disk

import "errors"

// Clone always fails here.
func Clone(uintptr, string) error { return errors.ErrUnsupported }
