package check

// narrow leaves out the checks that do not apply to this change.
func (f *frame) narrow() {}
