package loop

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
)

// EventVersion is the version of the event bodies that this release writes.
const EventVersion = 1

// An Event is one recorded fact about a run.
type Event interface {
	// apply folds the event into the state, or says why it cannot follow it.
	apply(s *State, at time.Time) error
}

// Started opens a run.
type Started struct {
	Plan Plan `json:"plan"`
}

// Resumed reopens a run after a crash or a resumable halt.
type Resumed struct {
	// Found is what the workspace held, if no attempt was in flight. Where
	// that is not what the run left there, a person has edited it, and the
	// work goes on from their edits. In place, OwnerEdited says that instead.
	Found proof.TreeID `json:"found_tree,omitempty"`
	// Answers are what the owner told the run while it stood still.
	Answers []Told `json:"answers,omitempty"`
}

// Checked keeps one piece of evidence.
type Checked struct {
	Iteration int            `json:"iteration"`
	Evidence  proof.Evidence `json:"evidence"`
}

// Baselined keeps the verdict on the base.
type Baselined struct {
	Verdict proof.Verdict `json:"verdict"`
}

// Launched is the intent to start the builder. It is durable before the
// launch, and the attempt is spent from then on. After a rate limit, the same
// attempt is launched again as a new call.
type Launched struct {
	Iteration int    `json:"iteration"`
	CallID    string `json:"call_id"`
	// Prompt is the blob that holds what the builder was told.
	Prompt string `json:"prompt"`
	// Bounds are what a builder that meters itself reserved for the attempt.
	Bounds []Bound `json:"bounds,omitzero"`
	// Permissions is the blob that holds the modes of the project's files, in place.
	Permissions string `json:"permissions,omitempty"`
}

// Stated keeps a claim, or another statement, that the builder made.
type Stated struct {
	Iteration int             `json:"iteration"`
	Statement proof.Statement `json:"statement"`
}

// Built is how the builder ended.
type Built struct {
	Iteration int `json:"iteration"`
	Exit      int `json:"exit"`
	// Failure is empty if it ended well, and otherwise the halt's cause.
	Failure string `json:"failure,omitempty"`
	// Message explains a failure, and gives the remedy.
	Message string       `json:"message,omitempty"`
	Usage   budget.Usage `json:"usage"`
	// Partial marks usage that is only a lower bound.
	Partial bool `json:"usage_partial,omitempty"`
	// Passing marks a failure that may not happen again.
	Passing bool `json:"passing,omitempty"`
	// Commits holds the messages of the commits that it made in the workspace.
	Commits []Commit `json:"commits,omitempty"`
	// UsageFault is why its report of usage cannot be trusted.
	UsageFault string `json:"usage_fault,omitempty"`
	// Capped marks an agent that stopped itself at the money limit.
	Capped bool `json:"at_money_limit,omitempty"`
	// RetryAt is when a rate limit that is to be waited out will end.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Summary is its last words, which decide nothing.
	Summary string       `json:"summary,omitempty"`
	Tail    string       `json:"tail,omitempty"`
	Files   []proof.File `json:"files,omitempty"`
}

// A Commit is one that a builder made.
type Commit struct {
	Message string `json:"message"`
}

// Stored names the candidate that an attempt left.
type Stored struct {
	Iteration int          `json:"iteration"`
	Tree      proof.TreeID `json:"tree"`
	// Undoes lists the files in which it has lost the owner's uncommitted work.
	Undoes []string `json:"undoes_uncommitted,omitempty"`
	// Returned lists the owner's ignored files and folders that went while the builder
	// worked in place, and have been copied back.
	Returned []string `json:"returned_ignored,omitempty"`
	// Replaced lists the other ignored files of the owner's that it changed or removed
	// there. The folder ReplacedIn has them as they were.
	Replaced   []string `json:"replaced_ignored,omitempty"`
	ReplacedIn string   `json:"replaced_in,omitempty"`
}

// Judged keeps the verdict on an attempt. The verdict's tree is the candidate
// from then on: a formatter among the checks may have rewritten the stored one.
type Judged struct {
	Iteration int           `json:"iteration"`
	Verdict   proof.Verdict `json:"verdict"`
	// Reverted is the candidate without its unapproved changes to check files and
	// protected paths.
	Reverted proof.TreeID `json:"mended_tree"`
}

// WorkspaceChanged says that a command which should only have read the workspace left
// another tree in it.
type WorkspaceChanged struct {
	Tree proof.TreeID `json:"tree"`
}

// Restoring is the intent to make the workspace hold a tree.
type Restoring struct {
	Tree proof.TreeID `json:"tree"`
	// Replaced is what it held. That is stored, so nothing is lost.
	Replaced proof.TreeID `json:"replaced_tree"`
	// Result is what it will hold, if the owner's edits make that differ from Tree.
	Result proof.TreeID `json:"result_tree,omitempty"`
	// Permissions is the blob that holds the modes of the files that go from the project.
	Permissions string `json:"permissions,omitempty"`
}

// Restored says that the workspace holds a tree.
type Restored struct {
	Tree proof.TreeID `json:"tree"`
}

// eventTypes gives each event its name in the store. The names never change.
var eventTypes = map[string]reflect.Type{
	"run_started":       reflect.TypeFor[Started](),
	"run_resumed":       reflect.TypeFor[Resumed](),
	"evidence":          reflect.TypeFor[Checked](),
	"baseline":          reflect.TypeFor[Baselined](),
	"old_failures":      reflect.TypeFor[OldFailuresDecided](),
	"builder_launched":  reflect.TypeFor[Launched](),
	"statement":         reflect.TypeFor[Stated](),
	"builder_finished":  reflect.TypeFor[Built](),
	"candidate_stored":  reflect.TypeFor[Stored](),
	"verdict":           reflect.TypeFor[Judged](),
	"usage":             reflect.TypeFor[Metered](),
	"lists":             reflect.TypeFor[Listed](),
	"score":             reflect.TypeFor[Scored](),
	"readiness":         reflect.TypeFor[ReadinessChecked](),
	"captures":          reflect.TypeFor[Captured](),
	"critic_launched":   reflect.TypeFor[CriticLaunched](),
	"critic_finished":   reflect.TypeFor[CriticFinished](),
	"calibration":       reflect.TypeFor[Calibrated](),
	"verdict_signed":    reflect.TypeFor[Sealed](),
	"told":              reflect.TypeFor[Told](),
	"item_began":        reflect.TypeFor[ItemBegan](),
	"item_ended":        reflect.TypeFor[ItemEnded](),
	"phase_halted":      reflect.TypeFor[PhaseHalted](),
	"workspace_changed": reflect.TypeFor[WorkspaceChanged](),
	"owner_edited":      reflect.TypeFor[OwnerEdited](),
	"project_checked":   reflect.TypeFor[ProjectChecked](),
	"restore_started":   reflect.TypeFor[Restoring](),
	"restore_finished":  reflect.TypeFor[Restored](),
	"run_halted":        reflect.TypeFor[Halted](),

	"challenger_launched": reflect.TypeFor[ChallengerLaunched](),
	"challenger_finished": reflect.TypeFor[ChallengerFinished](),
	"challenge":           reflect.TypeFor[Challenged](),
}

// TypeOf gives the name under which an event is stored.
func TypeOf(e Event) string {
	for name, t := range eventTypes {
		if t == reflect.TypeOf(e) {
			return name
		}
	}
	panic(fmt.Sprintf("loop: %T has no stored name", e))
}

// Decode reads a stored event.
func Decode(name string, version int, body []byte) (Event, error) {
	t, known := eventTypes[name]
	if !known || version < 1 || version > EventVersion {
		return nil, fmt.Errorf("the event %q, version %d, was written by a newer loopproof; upgrade to read it", name, version)
	}
	value := reflect.New(t)
	if err := json.Unmarshal(body, value.Interface()); err != nil {
		return nil, fmt.Errorf("the event %q is malformed: %w", name, err)
	}
	return value.Elem().Interface().(Event), nil
}
