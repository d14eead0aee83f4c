// Package receipt is the record of how a piece of work ended, as it is
// journalled and shown.
package receipt

// The states in which work ends.
const (
	Verified   = "verified"   // goppi ran checks on the final tree, and they passed
	Blocked    = "blocked"    // only the person can give what is missing
	Unfinished = "unfinished" // the gate or a budget put an end to it
	Unchecked  = "unchecked"  // nothing was shown to be wrong, or right
)

// Who chose a check.
const (
	User  = "user"
	Model = "model"
)

// A Receipt is one ending.
type Receipt struct {
	State   string  `json:"state"`
	Reason  string  `json:"reason"`
	Checks  []Check `json:"checks"`
	Summary string  `json:"summary,omitempty"`

	Needs string   `json:"needs,omitempty"`
	Tried []string `json:"tried,omitempty"`

	// Tree names the files that the checks ran on, and Base those that the work began with.
	Tree         string     `json:"tree,omitempty"`
	Base         string     `json:"base,omitempty"`
	FilesChanged int        `json:"files_changed"`
	Touched      []Touch    `json:"tests_touched,omitempty"`
	SendBacks    []SendBack `json:"send_backs,omitempty"`
	// Held are the model's checks in which its work broke tests. They go on counting.
	Held []string `json:"held,omitempty"`
}

// A Check is a command, and what came of it.
type Check struct {
	Command  string `json:"command"`
	ChosenBy string `json:"chosen_by"`
	NoWorse  bool   `json:"no_worse,omitzero"`
	Passed   bool   `json:"passed"`
	Problem  string `json:"problem,omitempty"` // why it did not
	Run      `json:",embed"`
	Reused   bool `json:"reused,omitzero"` // from an earlier run on the same tree
	// Retried is set when it failed and then passed. Flaky are the tests that did.
	Retried bool     `json:"retried,omitzero"`
	Flaky   []string `json:"flaky,omitempty"`

	Before   *Run        `json:"before,omitempty"`
	Tests    *Comparison `json:"tests,omitzero"`           // with Before, if both reported test by test
	Original *Run        `json:"original_tests,omitempty"` // on the new code, if tests were touched
}

// A Run is one run of a check.
type Run struct {
	ExitCode *int     `json:"exit_code"` // nil if it did not run to its end
	Millis   int64    `json:"duration_ms"`
	Failed   []string `json:"failed,omitempty"`
	Passing  int      `json:"tests_passed,omitzero"`
}

// OK reports whether the command exited with 0.
func (r Run) OK() bool { return r.ExitCode != nil && *r.ExitCode == 0 }

// A Comparison sorts tests by how they did before and after.
type Comparison struct {
	Fixed     []string `json:"fixed,omitempty"`
	New       []string `json:"new,omitempty"`
	Broke     []string `json:"broke,omitempty"`
	Inherited []string `json:"inherited,omitempty"`
	Gone      []string `json:"gone,omitempty"`
	Skipped   []string `json:"skipped,omitempty"`
}

// A Touch is a change to an existing test, or to how tests are run.
type Touch struct {
	Path string `json:"path"`
	What string `json:"what"`
}

// A SendBack is one time that the gate did not let the work end.
type SendBack struct {
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// Settles reports whether later work starts from a clean slate. If not, it is
// still compared with this work's base, so that one more turn hides nothing.
func (r *Receipt) Settles() bool {
	return r.State == Verified || r.State == Unchecked && (r.FilesChanged == 0 || len(r.Checks)+len(r.Touched) == 0)
}

// ExitCode is what goppi -p exits with.
func (r *Receipt) ExitCode() int {
	switch {
	case r.State == Blocked:
		return 3
	case r.State == Verified, r.State == Unchecked && r.FilesChanged == 0:
		return 0
	}
	return 4
}
