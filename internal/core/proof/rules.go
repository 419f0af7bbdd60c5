package proof

import "time"

// Rules say how strictly work is judged, and how much is run to judge it. The
// zero value is the strictest, and runs the most.
type Rules struct {
	// ExcuseOld does not blame the change for what fails on the base too, though a
	// red test still needs the owner's word. Without it, that holds only for work
	// with a request, and red must be seen twice to turn green.
	ExcuseOld bool
	// TrustGreen takes a check that skips nothing and keeps its check files to have run all
	// the base's tests, where only a whole run of the base could tell. Otherwise that is always made sure of.
	TrustGreen bool
	// SkipNewTests tries only what the criteria cite on the base's code, and not every new test.
	SkipNewTests bool
	// QualifyUntested lets a change that nothing tests end as an exception, once the
	// agent has been told. Otherwise it stays a gap. An untested part is then an exception at once.
	QualifyUntested bool
	// BelieveRefactor takes the agent's word that no change of behaviour was asked for, if the
	// tests notice the code that it changed. Otherwise the owner must look at such work.
	BelieveRefactor bool
	// InferCriteria takes the checks that turned green for the criteria of a builder that
	// claims none, as a plain command may not know how to.
	InferCriteria bool
	// OnlyReached leaves out the detected checks of packages that the change
	// cannot affect.
	OnlyReached bool
	// SpareBuilds leaves out the builds that the settings do not ask for. One whose
	// output a check reads still runs before that check.
	SpareBuilds bool
	// BlankingTime, unless it is zero, bounds all the runs with blanked functions together.
	BlankingTime time.Duration
}

// RunRules judge an unattended run, which has the time to try everything.
func RunRules() Rules { return Rules{BlankingTime: 10 * time.Minute} }

// ChangeRules judge a checkout against a commit, as in CI.
func ChangeRules() Rules {
	return Rules{ExcuseOld: true, BelieveRefactor: true, BlankingTime: 5 * time.Minute}
}

// TurnRules judge an agent's turn, for which a person is waiting.
func TurnRules() Rules {
	return Rules{ExcuseOld: true, TrustGreen: true, SkipNewTests: true, QualifyUntested: true, BelieveRefactor: true, OnlyReached: true, SpareBuilds: true, BlankingTime: 2 * time.Minute}
}
