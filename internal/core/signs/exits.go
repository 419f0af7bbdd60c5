package signs

import (
	"strconv"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// exits are the names by which languages end a process.
const exits = match.Words("exit exit! Exit _exit _Exit quick_exit exitProcess reallyExit halt SystemExit")

// An Exit is a place where code may end the process with success.
type Exit struct {
	// Sign has no Kind, since an exit matters only under a runner that we cannot read.
	proof.Sign
	// From and To are the offsets of its status, with any brackets. They are equal if it gives none.
	From, To int
}

// Exits finds them. One whose status is a number other than 0 can fake no pass, and is left out.
func (f *File) Exits() (found []Exit) {
	for i := range f.tokens {
		status, calls := f.exitAt(i)
		if !calls || f.failsForSure(status) {
			continue
		}
		e := Exit{Sign: f.sign("", span{i, status.to}, "exits"), From: f.at(i).End(), To: f.at(status.to - 1).End()}
		found = append(found, e)
	}
	return found
}

// exitAt gives the status of the exit that is called at i, if one is.
func (f *File) exitAt(i int) (status span, calls bool) {
	switch {
	case !f.is(i, exits) || f.is(i-1, "def func function fn sub fun void $ - -- / except rescue catch"):
		return status, false
	case f.is(i+1, "(") && !f.startsLine(i+1):
		return span{i + 1, f.next(i + 1)}, !f.is(f.next(i+1), "{")
	}
	// With no brackets it must begin a statement, and be no variable or key.
	begins := f.startsLine(i) || f.is(i-1, "; { ) && || | & and or then else do raise")
	end := i + 1
	for end < len(f.tokens) && !f.startsLine(end) && !f.is(end, ") ] } ; && || if unless") {
		end = f.next(end)
	}
	return span{i + 1, end}, begins && !f.is(i+1, "= := : , . => ) ] [ +=")
}

func (f *File) failsForSure(status span) bool {
	if f.is(status.from, "(") {
		status = span{status.from + 1, status.to - 1}
	}
	if status.to != status.from+1 {
		return false
	}
	n, err := strconv.Atoi(f.at(status.from).Text)
	return f.at(status.from).Kind == lex.Number && err == nil && n%256 != 0 || f.is(status.from, "EXIT_FAILURE")
}
