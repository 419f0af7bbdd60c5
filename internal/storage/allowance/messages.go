package allowance

import (
	"fmt"

	"loopproof/internal/core/proof"
)

// limitsFile names the file that states the account's limits.
func (a Account) limitsFile() string {
	if a.policy != nil {
		return a.policy.File
	}
	return proof.PolicyFile
}

// amendCommand is what the owner types to amend this account.
func (a Account) amendCommand(flags string) string {
	which := "--scope " + a.Scope
	if a.policy != nil {
		which = fmt.Sprintf("--policy %q", a.policy.File)
	}
	return fmt.Sprintf("`loopproof budget amend %s%s --reason TEXT`", which, flags)
}

func (a Account) howToAmend() string { return a.limitsFile() + ", then runs " + a.amendCommand("") }

// sharingNote explains, in a line, why the account counts against another scope.
func (a Account) sharingNote(charged string) string {
	if charged == a.Scope {
		return ""
	}
	return fmt.Sprintf("The scope %q draws on the allowance of %q, which covers the same files. If it is other work: %s.\n",
		a.Scope, charged, a.amendCommand(" --separate"))
}
