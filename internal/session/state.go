package session

import (
	"slices"
	"time"

	"goppi/internal/agent/window"
	"goppi/internal/guard/classifier"
	"goppi/internal/model"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// state is the fold of the journal. A live session and a resumed one build it
// with the same apply, so they cannot differ.
type state struct {
	window    window.Window
	workspace *tool.Workspace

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
	return &state{workspace: workspace, started: map[string]*journal.Entry{}, instructed: map[string]bool{}, processes: map[int]*journal.Process{}}
}

func (st *state) apply(e *journal.Entry) {
	st.window.Apply(e)
	switch e.Type {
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
		if typed := slices.DeleteFunc(slices.Clone(e.Message.Content), func(b model.Block) bool { return b.Pasted }).Text(); typed != "" && !e.IsMeta {
			st.deeds = append(st.deeds, classifier.Deed{Said: typed})
		}
		for _, path := range e.Instructions {
			st.instructed[path] = true
		}
		for _, stamp := range e.Saw {
			st.workspace.Remember(tool.Stamp(stamp))
		}
	}
}
