package session

import (
	"time"

	"goppi/internal/agent/window"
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
	started     map[string]bool          // calls of the last answer that began to run
	processes   map[int]*journal.Process // not known to have ended
}

func newState(workspace *tool.Workspace) *state {
	return &state{workspace: workspace, started: map[string]bool{}, processes: map[int]*journal.Process{}}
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
	case journal.TypeCall:
		st.started[e.ToolUseID] = true
	case journal.TypeProcess:
		st.processes[e.Process.ID] = e.Process
	case journal.TypeEnded:
		delete(st.processes, e.Process.ID)
	case journal.TypeAssistant:
		st.lastMessage, st.lastAnswer = new(e.UUID), e.UUID
		clear(st.started)
	case journal.TypeUser:
		st.lastMessage, st.lastSpoken, st.cwd = new(e.UUID), e.Timestamp, e.Cwd
		for _, stamp := range e.Saw {
			st.workspace.Remember(tool.Stamp(stamp))
		}
	}
}
