package gate

import (
	"slices"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/fault"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/projecttest"
	"loopproof/internal/verify/channel"
)

type files = projecttest.Files

const (
	right = "add() { echo $(($1 + $2)); }\n"
	wrong = "add() { echo $(($1 - $2)); }\n"
)

func calculator(t *testing.T) *projecttest.Project {
	p := projecttest.New(t, files{
		"calc.sh": right, "test.sh": ". ./calc.sh\n[ \"$(add 2 3)\" = 5 ]\n", proof.PolicyFile: `{"proof": {"test": "sh test.sh"}, "turn": {"max_blocks": 2}}`,
	})
	p.Commit()
	return p
}

func ask(t *testing.T, p *projecttest.Project, r channel.Request) channel.Reply {
	t.Helper()
	return jt.Must(jt.Must(Open(t.Context(), p.Home, Options{Project: p.Dir}))(t).Answer(t.Context(), r))(t)
}

// wantGaps verifies the project.
func wantGaps(t *testing.T, p *projecttest.Project, want ...proof.Code) {
	t.Helper()
	var got []proof.Code
	for _, g := range ask(t, p, channel.Request{Verify: true}).Verdict.Gaps {
		got = append(got, g.Code)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the gaps %v, want %v", got, want)
	}
}

func TestTheBasesSettingsGovern(t *testing.T) {
	t.Parallel()
	p := calculator(t)
	p.Write(files{"calc.sh": wrong, proof.PolicyFile: `{"proof": {"test": "true"}}`})
	wantGaps(t, p, proof.PolicyChange, proof.CheckFailed)
}

func TestAnApprovalCoversOnlyThatContent(t *testing.T) {
	t.Parallel()
	p := calculator(t)
	owner := Acceptance{Project: p.Dir, By: "owner", Reason: "it subtracts now"}
	if _, err := Accept(t.Context(), p.Home, owner); fault.Of(err).Cause != "nothing_to_accept" {
		t.Errorf("accepting no change gave %v", err)
	}
	p.Write(files{"calc.sh": wrong, "test.sh": ". ./calc.sh\n[ \"$(add 2 3)\" = -1 ]\n"})
	wantGaps(t, p, proof.TestChange)
	if done := jt.Must(Accept(t.Context(), p.Home, owner))(t); !slices.Equal(done.Files, []string{"test.sh"}) {
		t.Errorf("approved %v", done.Files)
	}
	wantGaps(t, p)
	p.Write(files{"test.sh": ". ./calc.sh\n"})
	wantGaps(t, p, proof.TestChange)
}

func TestAcceptTakesWhatWasJudgedLast(t *testing.T) {
	t.Parallel()
	p := calculator(t)
	run := jt.Record(t, p.Home, "r")
	done := jt.Must(Accept(t.Context(), p.Home, Acceptance{Project: run.Plan.Project, By: "owner", Reason: "fine"}))(t)
	if done.RunID != "r" || done.Decision.Candidate != run.Halt.Candidate || done.Files != nil {
		t.Errorf("accepted %+v", done)
	}
}
