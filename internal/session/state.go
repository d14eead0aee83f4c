package session

import (
	"slices"
	"time"

	"goppi/internal/agent/window"
	"goppi/internal/gate/tree"
	"goppi/internal/guard/classifier"
	"goppi/internal/model"
	"goppi/internal/session/ledger"
	"goppi/internal/session/recall"
	"goppi/internal/store/checklist"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// state is the fold of the journal. A live session and a resumed one build it
// with the same apply, so they cannot differ.
type state struct {
	window    window.Window
	workspace *tool.Workspace
	facts     recall.Facts
	ledger    ledger.Ledger
	board     checklist.Board
	unheard   []checklist.Edit // that the model has not been told of
	letters   map[string]bool  // taken in from the inbox

	begun       bool                // there is a journal
	oriented    bool                // this context says where the session works
	resumeDue   *journal.Compaction // until the fresh context has its resume note
	answers     int                 // in this context, asides apart
	startTokens int                 // of this context, before its first answer
	askedAside  bool                // for a handoff or a summary, and no reset has followed
	resetRule   *journal.ResetRule

	gateOn                *bool
	goal                  string
	base                  tree.ID // of work that has not ended well yet
	began                 time.Time
	checks, noWorse, held []string // of that work: the user's, and the model's that it cannot drop

	header      *journal.Header
	model, name string
	cwd         string
	lastMessage *string // its UUID
	lastAnswer  string  // likewise
	lastSpoken  time.Time
	started     map[string]*journal.Entry // calls of the last answer that began to run
	deferred    string                    // the id of a call that a hook has put off
	deeds       []classifier.Deed
	instructed  map[string]bool          // the instruction files that the model has
	processes   map[int]*journal.Process // not known to have ended
}

func newState(workspace *tool.Workspace) *state {
	return &state{workspace: workspace, started: map[string]*journal.Entry{}, instructed: map[string]bool{}, processes: map[int]*journal.Process{}, letters: map[string]bool{}}
}

func (st *state) apply(e *journal.Entry) {
	if e.Type == journal.TypeAssistant && !e.IsAside {
		if st.answers++; st.answers == 1 {
			st.startTokens = st.window.Tokens()
		}
	}
	st.begun = true
	st.window.Apply(e)
	st.facts.Apply(e, st.window.Step())
	st.ledger.Apply(e, st.window.Step())
	switch e.Type {
	case journal.TypeSystem:
		st.endContext(e.Compaction)
	case journal.TypeGate, journal.TypeEnding:
		st.applyGate(e)
	case journal.TypeResetRule:
		st.resetRule = e.ResetRule
	case journal.TypeChecklist:
		st.letters[e.Letter] = true
		for _, edit := range e.Edits {
			if st.board.Apply(edit); edit.Author != checklist.Model {
				st.unheard = append(st.unheard, edit)
			}
		}
	case journal.TypeHeader:
		st.header, st.name = e.Header, e.Header.Name
	case journal.TypeTitle:
		st.name = e.Title
	case journal.TypeModel:
		st.model = e.Model
	case journal.TypeDeferred:
		st.deferred = e.ToolUseID
	case journal.TypeCall:
		st.deferred = ""
		st.started[e.ToolUseID] = e
	case journal.TypeProcess:
		st.processes[e.Process.ID] = e.Process
	case journal.TypeEnded:
		delete(st.processes, e.Process.ID)
	case journal.TypeAssistant:
		st.lastMessage, st.lastAnswer = new(e.UUID), e.UUID
		clear(st.started)
		for _, call := range e.Message.Content.Calls() {
			st.deeds = append(st.deeds, classifier.Deed{Call: &call})
		}
	case journal.TypeUser:
		st.lastMessage, st.lastSpoken, st.cwd = new(e.UUID), e.Timestamp, e.Cwd
		st.deferred = ""
		if typed := e.Message.Content.Typed(); typed != "" && !e.IsMeta {
			st.deeds = append(st.deeds, classifier.Deed{Said: typed})
		}
		for _, b := range e.Message.Content {
			if st.oriented = st.oriented || b.Tag == model.TagLasting; b.Tag == model.TagLists {
				st.unheard = nil
			}
		}
		if st.askedAside = e.IsAside || st.askedAside && (e.IsMeta || e.Message.Content.Text() == ""); e.IsResume {
			st.resumeDue = nil
		}
		for _, path := range e.Instructions {
			st.instructed[path] = true
		}
		for _, stamp := range e.Saw {
			st.workspace.Remember(tool.Stamp(stamp))
		}
	}
}

func (st *state) endContext(c *journal.Compaction) {
	if c == nil {
		return
	}
	st.workspace.Forget()
	clear(st.instructed)
	st.oriented, st.resumeDue, st.answers, st.startTokens = false, c, 0, 0
	// The classifier needs all the person's words, and only the latest calls.
	const keptCalls = 200
	old := max(0, len(st.deeds)-keptCalls)
	st.deeds = append(slices.DeleteFunc(slices.Clone(st.deeds[:old]), func(d classifier.Deed) bool { return d.Call != nil }), st.deeds[old:]...)
	if st.askedAside = false; c.Kind == journal.ByClear {
		st.facts, st.deeds, st.resumeDue = recall.Facts{}, nil, nil
		st.settle()
	}
}
