package loop

import (
	"cmp"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// In place, a run shares its files with the owner. What changes while no builder runs
// is the owner's: it lies over whichever tree the run holds, and is never put back.

// OwnerEdited says that the project changed while no builder ran.
type OwnerEdited struct {
	Before proof.TreeID `json:"before_tree"`
	Tree   proof.TreeID `json:"tree"`
	// Unsent is the blob that lists those of the edited files which git would not send.
	Unsent string `json:"unsent_files,omitempty"`
}

// ProjectChecked keeps the verdict on a proven candidate together with the owner's later edits.
type ProjectChecked struct {
	Tree    proof.TreeID  `json:"tree"`
	Verdict proof.Verdict `json:"verdict"`
}

// Project is the history of the project's files during a run in place.
type Project struct {
	Edits    []Edit
	Restores []ProjectRestore
	// Checked is the latest verdict on the project, or nil.
	Checked *ProjectChecked

	// holds is State.Held with the owner's edits. It may be empty if there are none.
	holds proof.TreeID
	// checks counts the verdicts on the project since the run started or resumed.
	checks int
}

// An Edit is a change that is taken for the owner's.
type Edit struct {
	OwnerEdited
	// SeenBy is the first attempt whose candidate was made with it in place.
	SeenBy int
	// Unsure marks the work of an attempt that was cut off, mixed with whatever the
	// owner did before resuming.
	Unsure bool
}

// A ProjectRestore is one rewriting of the project's files.
type ProjectRestore struct {
	Replaced, Result proof.TreeID
	// Attempt is the one whose work it put back. It is 0 if it only brought work in.
	Attempt int
}

// ProjectEdited is the cause of a halt on a project that the owner's edits have left unproven.
const ProjectEdited = "project_edited"

// maxProjectChecks keeps a file that never stops changing from holding a run up.
const maxProjectChecks = 3

// InWorkspace is the tree that the workspace was last seen to hold, the owner's edits included.
func (s *State) InWorkspace() proof.TreeID { return cmp.Or(s.Project.holds, s.Held) }

func (s *State) hold(tree proof.TreeID) { s.Held, s.Project.holds = tree, "" }

func (s *State) noteRestore(e Restoring) {
	if !s.Plan.InPlace() {
		return
	}
	restore := ProjectRestore{Replaced: e.Replaced, Result: cmp.Or(e.Result, e.Tree)}
	if last := s.Last(); last != nil && last.Tree != e.Tree && s.WithChallenge(last.Tree) != e.Tree {
		restore.Attempt = last.N
	}
	s.Project.Restores = append(s.Project.Restores, restore)
}

func (e OwnerEdited) apply(s *State, _ time.Time) error {
	if a := s.Last(); a != nil && a.Tree == "" {
		// It came between the intent to launch the builder and the launch.
		s.Project.Edits, a.From = append(s.Project.Edits, Edit{OwnerEdited: e, SeenBy: a.N}), e.Tree
		return nil
	}
	s.Project.Edits, s.Project.holds = append(s.Project.Edits, Edit{OwnerEdited: e, SeenBy: s.Upcoming()}), e.Tree
	// Commands that judge the workspace itself cannot see the candidate apart from the edits.
	if a := s.Last(); s.Plan.Traits().JudgedInWorkspace && a != nil && a.Resumed && a.Tree == s.Held && !s.Complete(a) && !s.skipsJudging(a) {
		a.Tree, a.Verdict, a.Listed, a.Sealed = e.Tree, nil, nil, nil
		s.hold(e.Tree)
	}
	return nil
}

func (e ProjectChecked) apply(s *State, _ time.Time) error {
	s.Project.Checked = &e
	s.Project.checks++
	return nil
}

// ProjectProven reports whether the checks held on the very files that the project
// was last seen to hold, given that they hold on the candidate.
func (s *State) ProjectProven(candidate proof.TreeID) bool {
	checked := s.Project.Checked
	return s.InWorkspace() == candidate || checked != nil && checked.Tree == s.InWorkspace() && checked.Verdict.Holds()
}

// end halts the run. In place it converges only once the project, as the owner has
// edited it, is proven too.
func (s *State) end(h Halted, stop Stop) Step {
	if !s.Plan.InPlace() || h.Reason != halt.Success || s.Last() == nil || s.Plan.Traits().JudgedInWorkspace || s.ProjectProven(h.Candidate) {
		return Step{Action: Halt, Halt: h}
	}
	switch checked := s.Project.Checked; {
	case stop != "":
		h.Reason, h.Cause, h.Message = halt.ExecutionFailure, string(stop), s.StopMessage(stop)
	case s.Project.checks == 0 || checked.Tree != s.InWorkspace() && s.Project.checks < maxProjectChecks:
		return Step{Action: CheckProject, Tree: s.InWorkspace()}
	case !checked.Verdict.Holds():
		h.Reason, h.Cause, h.OwnerCanFix = halt.HumanRequired, ProjectEdited, true
		h.Message = "the attempt was proven, but your project is not, with what you have edited since"
		if gaps := checked.Verdict.Gaps; len(gaps) > 0 {
			h.Message += ": " + gaps[0].Subject + " (" + string(gaps[0].Code) + ")"
		}
		h.Message += "\nYour edits are as you left them. Finish or undo them, then resume to have the project checked again."
	}
	return Step{Action: Halt, Halt: h}
}
