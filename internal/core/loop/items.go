package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/checklist"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// A Checklist makes a run a plan. A plan launches no builder: each of its items is a
// run of its own, which is judged against the work before it.
type Checklist struct {
	// File is the plan's path in the tree, if it is there to be ticked.
	File  string     `json:"file,omitempty"`
	Tasks []ItemTask `json:"tasks"`
	// From is the plan that this one goes on from, and TakesOver numbers the items that were built on there, in
	// that order. Accepted means that the owner had accepted them.
	From      string `json:"from,omitempty"`
	TakesOver []int  `json:"takes_over,omitempty"`
	Accepted  bool   `json:"accepted,omitempty"`
	// Built is this plan's base with all their work.
	Built proof.TreeID `json:"built,omitempty"`
}

// TickedFile is the path of the plan that the run ticks, or "".
func (p Plan) TickedFile() string { return cmp.Or(p.Checklist, &Checklist{}).File }

// PassedOver lists the boxes of a plan that are not ticked, and that none of its items has.
func (p Plan) PassedOver() []string {
	if p.Checklist == nil {
		return nil
	}
	return checklist.PassedOver(p.Task)
}

// An ItemTask is an item that was open when the plan began.
type ItemTask struct {
	Text string `json:"text"`
	// Place is its index among all the file's items.
	Place int `json:"place"`
}

// Title is the task's first line.
func (t ItemTask) Title() string { return firstLine(t.Text) }

// A PlanItem says which item of which plan a run is.
type PlanItem struct {
	Plan string `json:"plan_id"`
	N    int    `json:"number"`
	// File is the plan's path in the tree, or "", and Text is the whole plan.
	File string `json:"file,omitempty"`
	Text string `json:"text"`
}

// ItemStatus says how an item stands.
type ItemStatus string

// The statuses of an item. One that has converged has its verdict's.
const (
	Open      ItemStatus = "open"
	Proven               = ItemStatus(proof.Proven)
	Qualified            = ItemStatus(proof.Qualified)
	// ForOwner is built on, and lacks only the owner's look.
	ForOwner ItemStatus = "waiting"
	// SetAside is left out of the plan's work. Its own run keeps what it did.
	SetAside ItemStatus = "set_aside"
)

// An ItemState is a plan's item, as far as it has got.
type ItemState struct {
	N    int
	Task ItemTask
	// RunID is its latest run, and Runs counts them. Underway means that the run is to be resumed.
	RunID    string
	Runs     int
	Underway bool
	Ended    *ItemEnded
	Answers  []Told
	// order is its place among the items that were built on.
	order int
}

// Status is Open until a run of it has an answer.
func (item ItemState) Status() ItemStatus {
	if item.Ended == nil {
		return Open
	}
	return item.Ended.Status
}

// ItemBegan is the intent to start an item's run.
type ItemBegan struct {
	N     int    `json:"item"`
	RunID string `json:"run_id"`
}

// ItemEnded keeps what became of an item's run.
type ItemEnded struct {
	N int `json:"item"`
	// RunID is set for an item that an earlier plan did, and that never began here.
	RunID   string        `json:"run_id,omitempty"`
	Status  ItemStatus    `json:"status"`
	Halt    Halted        `json:"halt"`
	Verdict proof.Verdict `json:"verdict"`
	// Tree is the plan's work with this item's, ticked. It is empty if the item is not built on.
	Tree     proof.TreeID   `json:"tree,omitempty"`
	Attempts int            `json:"attempts"`
	Said     string         `json:"summary,omitempty"`
	Commits  []Commit       `json:"commits,omitempty"`
	Calls    []budget.Spend `json:"calls,omitempty"`
	// Undoes lists the files in which its work has lost the owner's uncommitted work.
	Undoes []string `json:"undoes_uncommitted,omitempty"`
	// Unsent is the blob that lists the ticked plan, if git would not send the plan.
	Unsent string `json:"unsent_files,omitempty"`
}

func (s *State) item(n int) (*ItemState, error) {
	if n < 1 || n > len(s.Items) {
		return nil, fmt.Errorf("the run has no item %d", n)
	}
	return &s.Items[n-1], nil
}

func (e ItemBegan) apply(s *State, _ time.Time) error {
	item, err := s.item(e.N)
	if err == nil {
		item.RunID, item.Runs, item.Underway, item.Ended = e.RunID, item.Runs+1, true, nil
	}
	return err
}

func (e ItemEnded) apply(s *State, _ time.Time) error {
	item, err := s.item(e.N)
	if err != nil {
		return err
	}
	item.order = len(s.BuiltOn())
	item.Ended, item.Underway, item.RunID = &e, e.Status == Open, cmp.Or(e.RunID, item.RunID)
	for _, call := range e.Calls {
		s.spend(0, call)
	}
	return nil
}

// Ending says what becomes of the item whose run has halted in this state. It lacks its Tree.
func (s *State) Ending() ItemEnded {
	e := ItemEnded{N: s.Plan.Item.N, Halt: *s.Halt, Verdict: s.VerdictOn(s.Halt.Candidate), Attempts: len(s.Attempts), Said: s.LastWords(), Commits: s.Commits()}
	e.Verdict.Evidence = []proof.JudgedEvidence{} // The item's own record has it.
	e.Undoes = s.Undoes(s.Halt.Candidate)
	for _, call := range s.Spends {
		e.Calls = append(e.Calls, call.Spend)
	}
	switch h := s.Halt; {
	case h.Reason == halt.Success:
		e.Status = ItemStatus(e.Verdict.Status)
	case h.Reason == halt.HumanRequired && h.Cause != string(proof.Blocked) && onlyNeedsALook(&e.Verdict):
		e.Status = ForOwner
	case s.Last() != nil && s.Last().Built.Passing && h.Cause == s.Last().Built.Failure:
		e.Status = SetAside
	case h.Resumable() || h.IsFault() || h.Reason == halt.BudgetExceeded:
		e.Status = Open // What stopped this item would stop the next.
	default:
		e.Status = SetAside
	}
	return e
}

// AcceptedIn is the ending of an item once the owner has accepted the plan that it was part of.
func (e ItemEnded) AcceptedIn(plan string) ItemEnded {
	if e.Status == ForOwner {
		accepted := proof.Exception{Code: proof.Accepted, Subject: plan, Message: "you accepted it in run " + plan + ": " + proof.FirstSentence(e.Halt.Summary())}
		e.Status, e.Verdict.Status, e.Verdict.Gaps = Qualified, proof.Qualified, []proof.Gap{}
		e.Verdict.Exceptions = append([]proof.Exception{accepted}, e.Verdict.Exceptions...)
	}
	return e
}

// AtItsLimit reports whether only a new run, with new limits, could take the work further.
func (s *State) AtItsLimit() bool {
	return s.Halt != nil && (s.Halt.Reason == halt.BudgetExceeded || s.Halt.Resumable() && !s.WorthResuming())
}

// onlyNeedsALook is false for any work that may be a cheat.
func onlyNeedsALook(v *proof.Verdict) bool {
	unverifiable := slices.ContainsFunc(v.Exceptions, func(e proof.Exception) bool { return e.Code == proof.Unverifiable })
	return alreadyDone(v) || !slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool {
		return !g.Declared && g.Code != proof.OldFailureWaits && (g.Code != proof.NothingFailsOnBase || g.For != proof.Owner && !unverifiable)
	}) && (len(v.Gaps) > 0 || slices.ContainsFunc(v.Exceptions, func(e proof.Exception) bool { return e.Code.RestsOnAgent() }))
}

// alreadyDone reports whether the criteria hold on files that nobody changed.
func alreadyDone(v *proof.Verdict) bool {
	return len(v.Criteria) > 0 && v.Gap(proof.NoChange) != nil &&
		!slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code != proof.NoChange && g.Code != proof.OldFailureWaits })
}

// LastWords are the latest that a builder said. They decide nothing.
func (s *State) LastWords() string {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Built != nil && a.Built.Said() != "" {
			return a.Built.Said()
		}
	}
	return ""
}

// Said is the summary without the lines that `loopproof claim` adds to a script's output.
func (e *Built) Said() string {
	lines := slices.DeleteFunc(strings.Split(e.Summary, "\n"), func(line string) bool { return strings.HasPrefix(line, "Recorded") })
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Commits lists those that the run's builders made, oldest first.
func (s *State) Commits() (all []Commit) {
	for _, a := range s.Attempts {
		if a.Built != nil {
			all = append(all, a.Built.Commits...)
		}
	}
	return all
}

// BuiltOn lists the items that the plan's work is made of, in the order in which they joined it.
func (s *State) BuiltOn() []ItemState {
	items := slices.DeleteFunc(slices.Clone(s.Items), func(item ItemState) bool { return item.Ended == nil || item.Ended.Tree == "" })
	slices.SortFunc(items, func(a, b ItemState) int { return cmp.Compare(a.order, b.order) })
	return items
}

// Built is the plan's work so far.
func (s *State) Built() proof.TreeID {
	if items := s.BuiltOn(); len(items) > 0 {
		return items[len(items)-1].Ended.Tree
	}
	return s.Plan.First
}

// NextItem is the item that a plan works on now. With none, or a reason to stop, it is the halt.
func NextItem(s *State, stop Stop) (*ItemState, Halted) {
	next := slices.IndexFunc(s.Items, func(item ItemState) bool { return item.Underway })
	if next < 0 {
		next = slices.IndexFunc(s.Items, func(item ItemState) bool { return item.Status() == Open })
	}
	h := s.Exhausted()
	switch {
	case next < 0:
		h = s.planHalt()
	case s.Items[next].Ended != nil:
		h = new(s.Items[next].Ended.Halt)
		h.Message = fmt.Sprintf("at item %d, %s", next+1, h.Message)
	case h != nil && !s.Items[next].Underway:
	case stop != "":
		h = &Halted{Reason: halt.ExecutionFailure, Cause: string(stop), Message: s.StopMessage(stop)}
	case next >= 2 && s.Items[next-1].builderFailed() && s.Items[next-2].builderFailed():
		h = new(s.Items[next-1].Ended.Halt)
		h.Message = "the builder failed on two items in a row: " + h.Message
	default:
		return &s.Items[next], Halted{}
	}
	h.Candidate = s.Built()
	return nil, *h
}

func (item ItemState) builderFailed() bool {
	return item.Status() == SetAside && item.Ended.Halt.Reason == halt.ExecutionFailure && item.Ended.Halt.Cause != CommandTimedOut
}

func (s *State) planHalt() *Halted {
	count := map[ItemStatus]int{}
	for _, item := range s.Items {
		count[item.Status()]++
	}
	done := count[Proven] + count[Qualified]
	if done == len(s.Items) {
		h := &Halted{Reason: halt.Success, Message: "every item holds"}
		if n := len(s.Plan.PassedOver()); n > 0 {
			h.Message += ", with " + proof.Plural(n, "unticked line") + " passed over"
		}
		return h
	}
	return &Halted{Reason: halt.HumanRequired, Cause: "items_open", Message: fmt.Sprintf(
		"of %s, %d done, %d for you to look at, %d set aside", proof.Plural(len(s.Items), "item"), done, count[ForOwner], count[SetAside])}
}

// reopenItems readies a plan to go on. An item that was stopped, or whose builder failed, is tried
// again. An answer goes to the item that it names, else to those that asked, else to all that were set aside.
func (s *State) reopenItems(answers []Told) {
	asked := func(item ItemState) bool {
		return item.Status() == SetAside && item.Ended.Halt.Cause == string(proof.Blocked)
	}
	anyAsked, before := slices.ContainsFunc(s.Items, asked), slices.Clone(s.Items)
	for _, answer := range answers {
		taken := false
		for i, item := range before {
			if item.Status() == SetAside && (answer.Item == item.N || answer.Item == 0 && (asked(item) || !anyAsked)) {
				answer.Asked, taken = item.Ended.Halt.Summary(), true
				s.Items[i].Answers, s.Items[i].Ended = append(s.Items[i].Answers, answer), nil
			}
		}
		if !taken {
			s.Advice = append(s.Advice, answer)
		}
	}
	for i, item := range s.Items {
		if item.Ended != nil && item.Ended.Tree == "" && item.Ended.Halt.Resumable() {
			s.Items[i].Ended = nil
		}
	}
}

// planVerdict joins the verdicts on a plan's items. Its checks are those of the last that was built on.
func (s *State) planVerdict() proof.Verdict {
	v := proof.Unjudged(s.Built(), s.Plan.Policy.Checks, "")
	v.Base, v.Gaps = s.Plan.Base, []proof.Gap{}
	about := func(item ItemState, text string) string { return fmt.Sprintf("item %d: %s", item.N, text) }
	for _, item := range s.BuiltOn() {
		own := item.Ended.Verdict
		v.Checks, v.Tally, v.Criteria = own.Checks, own.Tally, append(v.Criteria, own.Criteria...)
		v.Strength.Signs, v.Ignored = append(v.Strength.Signs, own.Strength.Signs...), append(v.Ignored, own.Ignored...)
		for _, f := range own.Changes {
			if !slices.ContainsFunc(v.Changes, func(seen proof.ChangedFile) bool { return seen.Path == f.Path }) {
				v.Changes = append(v.Changes, f)
			}
		}
		for _, e := range own.Exceptions {
			e.Message = about(item, e.Message)
			v.Exceptions, v.Notes = append(v.Exceptions, e), append(v.Notes, e.Message)
		}
		if item.Status() == ForOwner && (len(own.Gaps) == 0 || alreadyDone(&own)) {
			own.Gaps = []proof.Gap{{Code: proof.ItemOpen, Subject: item.Task.Title(), Message: item.Ended.Halt.Summary()}}
		}
		for _, g := range own.Gaps {
			if g.For, g.Message = proof.Owner, about(item, g.Message); g.Question != "" {
				g.Question = about(item, g.Question)
			}
			v.Gaps = append(v.Gaps, g)
		}
	}
	v.Notes = append(v.Notes, s.planRemarks()...)
	for _, item := range s.Items {
		why := "it is not done"
		switch item.Status() {
		case SetAside:
			why = "it was set aside, and none of it is in this change: " + proof.FirstSentence(item.Ended.Halt.Summary())
		case Proven, Qualified, ForOwner:
			continue
		}
		v.Gaps = append(v.Gaps, proof.Gap{Code: proof.ItemOpen, Subject: item.Task.Title(), For: proof.Owner, Message: about(item, why)})
	}
	if len(v.Gaps) == 0 {
		if v.Status = proof.Proven; len(v.Exceptions) > 0 {
			v.Status = proof.Qualified
		}
	}
	return v
}

// planRemarks has what the plan passed over, and each remark on its items once.
func (s *State) planRemarks() (remarks []string) {
	numbers := map[string][]string{}
	for _, item := range s.BuiltOn() {
		for _, remark := range item.Ended.Verdict.Remarks() {
			if numbers[remark] == nil {
				remarks = append(remarks, remark)
			}
			numbers[remark] = append(numbers[remark], strconv.Itoa(item.N))
		}
	}
	for i, remark := range remarks {
		label := "item "
		if len(numbers[remark]) > 1 {
			label = "items "
		}
		remarks[i] = label + strings.Join(numbers[remark], ", ") + ": " + remark
	}
	for _, box := range s.Plan.PassedOver() {
		remarks = append(remarks, "passed over, since it is part of no open item: "+box)
	}
	return remarks
}
