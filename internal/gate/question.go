package gate

import (
	"context"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// questionOf is what the owner could approve, to clear gaps of the verdict.
func (c *Change) questionOf(v proof.Verdict) journal.Question {
	if len(approvable(v)) == 0 {
		return c.questionAbout(nil, v.Consents())
	}
	return c.questionAbout(v.Awaiting(), v.Consents())
}

// questionAbout asks about files as they are now.
func (c *Change) questionAbout(paths []string, consents []proof.Consent) journal.Question {
	q := journal.Question{Files: map[string]string{}, Consents: consents}
	for _, path := range paths {
		q.Files[path] = contentOf(c.work.Candidate, path)
	}
	return q
}

// show records what follows from a verdict. If it is the owner who sees it, show returns
// the code with which to approve what it asks for, if anything.
func (c *Change) show(ctx context.Context, v proof.Verdict, toOwner bool) (code string, err error) {
	if err := c.checkout.Lapse(ctx, v.Lapsed); err != nil {
		return "", err
	}
	if err := c.follow(v); err != nil || !toOwner {
		return "", err
	}
	return c.checkout.Ask(ctx, c.questionOf(v))
}

// remind returns the code that approves files which earlier turns left waiting.
func (c *Change) remind(ctx context.Context, waiting []journal.Unapproved) (code string, err error) {
	q := journal.Question{Files: map[string]string{}}
	for _, f := range waiting {
		q.Files[f.Path] = f.Content
	}
	// The question that they came with still stands, if nothing else has been asked or answered.
	asked, err := unanswered(ctx, c.checkout)
	if err != nil || !slices.ContainsFunc(waiting, func(f journal.Unapproved) bool { return !asked.Covers(f) }) {
		return asked.Code, err
	}
	return c.checkout.Ask(ctx, q)
}

// follow takes the verdict's tree for the candidate. The two differ once the
// checks have rewritten files, as a formatter does.
func (c *Change) follow(v proof.Verdict) error {
	if v.Tree == home.IDOf(c.work.Candidate) {
		return nil
	}
	settled, err := c.home.Tree(v.Tree)
	if err == nil {
		c.work.Candidate = settled
	}
	return err
}
