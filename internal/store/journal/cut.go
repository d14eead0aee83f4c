package journal

// A Cut takes the thinking out of all earlier messages, and perhaps more.
type Cut struct {
	Reason string `json:"reason"`
	Media  string `json:"media,omitempty"`
	Unload bool   `json:"unload,omitzero"` // the tools that ToolSearch loaded go too
	Trim   *Trim  `json:"trim,omitempty"`
}

// The values of Cut.Media.
const (
	OldMedia = "old" // all but those of the last turn
	AllMedia = "all"
)

// A Trim is what the shapers did at a cut. It holds the new texts, so that a
// later goppi builds the same requests from it.
type Trim struct {
	Results map[string]string `json:"results,omitempty"` // by the id of the call
	Folds   []Fold            `json:"folds,omitempty"`
	Freed   Freed             `json:"freed"`
}

// A Fold stands for some steps. Step n is the session's nth answer, with its results.
type Fold struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Text string `json:"text"`
}

// Freed counts tokens, by shaper.
type Freed struct {
	Snip         int `json:"snip"`
	Microcompact int `json:"microcompact"`
	Collapse     int `json:"collapse"`
}

// Total returns the sum.
func (f Freed) Total() int { return f.Snip + f.Microcompact + f.Collapse }

// Boundary is the subtype of the entry at which a context ends.
const Boundary = "compact_boundary"

// A Compaction says why and how a context ended.
type Compaction struct {
	Trigger   string `json:"trigger"` // "auto" or "manual"
	PreTokens int    `json:"preTokens"`
	Kind      string `json:"kind"`
	Summary   string `json:"summary,omitempty"` // or what the model said at the handoff
}

// The values of Compaction.Kind.
const (
	ByReset   = "reset"
	BySummary = "summary"
	ByClear   = "clear" // only the checklists carry over
)

// A ResetRule is the person's choice for one session.
type ResetRule struct {
	On      bool `json:"on"`
	Percent int  `json:"percent"` // of the window
}
