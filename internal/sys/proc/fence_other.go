//go:build !linux && !darwin

package proc

func (j *job) fence(*Fence) error { return ErrCannotConfine }
