package gate

import (
	"os"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
)

// enclosing names the run or the agent that this process was started from, if any.
func enclosing() (name string, inside bool) {
	if channel.Inside() {
		return "a run", true
	}
	return agents.Inside(os.Environ())
}

// OwnerOnly refuses an owner's decision from inside an agent. It stops an agent
// that is merely eager: one that means to can clear the variables that give it away.
func OwnerOnly(what string) error {
	host, inside := enclosing()
	if !inside {
		return nil
	}
	return fault.ForOwner("owner_only", "%s is the owner's decision, and this command is running inside %s\nAsk the owner to run it in their own terminal.", what, host)
}

// Caller says who started this process, and so will read its verdict.
func Caller(base, approvalCode string) view.Reader {
	if _, inside := enclosing(); inside {
		return view.Reader{Agent: true, Builder: channel.Inside(), Base: base}
	}
	return view.Reader{Base: base, ApprovalCode: approvalCode}
}
