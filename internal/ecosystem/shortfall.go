package ecosystem

import "loopproof/internal/sys/match"

// A Shortfall is a way in which a linter or type checker says that it did not
// examine all that it was asked to.
type Shortfall struct {
	// Tools are named as in Commands.Tools.
	Tools match.Words
	// Form matches a line of the output.
	Form  *match.Pattern
	Lapse Lapse
}

// A Lapse says what went wrong. With any but StoppedShort, the tool has neither
// passed nor failed.
type Lapse int

// The lapses.
const (
	// StoppedShort means that its findings are real, and that there may be more.
	StoppedShort Lapse = iota
	BadSettings
	NoInput
	Locked
	Crashed
)

// Explain gives what the tool did, to follow its name, and the next step.
func (l Lapse) Explain() (what, remedy string) {
	switch l {
	case BadSettings:
		return "could not load its settings", "Correct them, or install the version and the plug-ins that they are written for."
	case NoInput:
		return "found no file to examine", "Correct the paths in the check's command, or in the tool's settings."
	case Locked:
		return "is held up by another copy of itself", "Let that one end, and try again."
	case Crashed:
		return "gave up before it had a result", "Run the check's command yourself, and mend what it reports."
	}
	return "stopped before it had examined everything", ""
}
