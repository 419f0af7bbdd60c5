package check

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/verify/phase"
)

// An EvidenceLog keeps evidence.
type EvidenceLog interface {
	// Find lists the evidence with a key, oldest first.
	Find(context.Context, proof.Key) ([]proof.Evidence, error)
	// Record gives evidence its id, and makes it durable.
	Record(context.Context, proof.Evidence) (proof.Evidence, error)
}

// A Setup is all that is fixed about how one project's work is judged.
type Setup struct {
	Home    *home.Home
	Project string
	// Ignore says which files are no part of a tree.
	Ignore *tree.Rules
	Policy proof.Policy
	// Inputs is the digest of the policy's declared inputs.
	Inputs   string
	Evidence EvidenceLog
	// Timeout bounds each command, and is off at zero.
	Timeout, Grace time.Duration
	// Request and Env tell the commands which run they serve.
	Request phase.Request
	Env     map[string]string
	// Starting, if set, hears of each check as it starts.
	Starting func(proof.Need)
}

// A Place says where the checks run: InCheckout, BesideCheckout or a RunCopy.
// Every tree but the candidate is always checked in a copy.
type Place interface{ settle(*Examiner) }

// InCheckout runs the candidate's checks in the project, which holds it. If the
// policy has a sandbox, it is BesideCheckout.
type InCheckout struct{}

// BesideCheckout runs every check in the scratch copy that the project's turns
// and changes share.
type BesideCheckout struct {
	// Installed is the tree whose dependencies the project has, if it is not the candidate.
	Installed *tree.Tree
}

// A RunCopy runs every check in a run's own copy. A candidate that changes its
// dependencies has them installed afresh.
type RunCopy struct {
	// Dir is the copy's private folder.
	Dir string
	// Ignored is the folder that holds the base's ignored files.
	Ignored string
	// Installed is the tree whose dependencies those are, if it is not the base.
	Installed *tree.Tree
	NoHistory bool
	// InPlace says that the project itself holds the candidate too.
	InPlace bool
	// Locks are kept until each command's last descendant is gone.
	Locks []*os.File
}

func (InCheckout) settle(x *Examiner) {
	BesideCheckout{}.settle(x)
	x.live = !x.Policy.Sandboxed()
}

func (b BesideCheckout) settle(x *Examiner) {
	x.scratch, x.shared = &scratch{dir: x.Home.ScratchDir(x.Project), ignored: x.Project, holds: b.Installed}, true
}

func (c RunCopy) settle(x *Examiner) {
	x.scratch = &scratch{dir: c.Dir, ignored: c.Ignored, reinstall: true, holds: c.Installed, noHistory: c.NoHistory}
	x.inPlace, x.locks = c.InPlace, c.Locks
}

// An Examiner judges work on one project under one policy. It is not safe for
// concurrent use.
type Examiner struct {
	Setup
	rules   proof.Rules
	scratch *scratch
	// live runs the candidate's own checks in the project. No other tree is
	// ever put there.
	live bool
	// inPlace says that the project holds the candidate, although its checks run in a copy.
	inPlace bool
	// shared marks a scratch copy that other processes use too.
	shared    bool
	locks     []*os.File
	inspected inspected
	outlined  outlined
	// yields makes its commands leave the processors to others.
	yields bool
}

// New is the one way to make an examiner.
func New(s Setup, rules proof.Rules, place Place) *Examiner {
	x := &Examiner{Setup: s, rules: rules}
	place.settle(x)
	return x
}

// exclusively runs do with the scratch copy to itself. Two judgements of one
// checkout take turns, and the second finds the first's evidence.
func (x *Examiner) exclusively(ctx context.Context, do func() error) error {
	if !x.shared {
		return do()
	}
	lock, err := home.Lock(ctx, filepath.Join(x.scratch.dir, "lock"), 24*time.Hour)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	x.locks = []*os.File{lock}
	err = errors.Join(do(), x.scratch.forgetInstalled())
	x.scratch.dropSecrets()
	return errors.Join(err, lock.Close())
}

// discardsRewrites reports whether what a check rewrites, as a formatter does,
// is lost with the sandbox's copy. A run takes such changes into its candidate.
func (x *Examiner) discardsRewrites() bool { return x.shared && x.Policy.Sandboxed() }
