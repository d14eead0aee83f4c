// Package journal stores a session as one append-only file of JSON lines.
// Message lines have the shape of Claude Code's transcripts, which users' tools
// read; the other lines are goppi's own. docs/sessions.md lists them.
package journal

import (
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/proc"
	"goppi/internal/model"
	"goppi/internal/store/checklist"
	"goppi/internal/store/receipt"
)

// Format is the version of the journals that this goppi writes, and the newest
// that it reads.
const Format = 1

// The types of Entry. Readers skip those that they do not know.
const (
	TypeHeader    = "session"
	TypeUser      = model.User
	TypeAssistant = model.Assistant
	TypeContext   = "context"         // the system prompt and tools from here on
	TypeCut       = "cut"             // what came before is changed for the model
	TypeSystem    = "system"          // with the subtype Boundary: the model starts afresh
	TypeChecklist = "checklist"       // edits to the checklists
	TypeResetRule = "reset-rule"      // when this session resets by itself
	TypeGate      = "gate"            // the gate is switched, or work or a goal begins
	TypeEnding    = "ending"          // the gate's receipt
	TypeModel     = "model"           // the model that the user chose
	TypeTitle     = "custom-title"    // the session's name
	TypeDiscarded = "discarded"       // an answer that was billed and not used
	TypeSideCall  = "side-call"       // a request for goppi's own purposes, such as the classifier's
	TypeDeferred  = "call-deferred"   // a hook has put a call off until the session is resumed
	TypeCall      = "call-started"    // a call that may change things has begun
	TypeProcess   = "process-started" // a command is about to run
	TypeEnded     = "process-ended"   // nothing of that command is left
)

// An Entry is one line. Type says which fields are in use.
type Entry struct {
	Type      string    `json:"type"`
	Subtype   string    `json:"subtype,omitempty"`
	SessionID string    `json:"sessionId"`
	Timestamp time.Time `json:"timestamp"`

	*Transcript `json:",embed"`
	Header      *Header          `json:"header,omitempty"`
	Context     *Context         `json:"context,omitempty"`
	Cut         *Cut             `json:"cut,omitempty"`
	Compaction  *Compaction      `json:"compactMetadata,omitempty"`
	ResetRule   *ResetRule       `json:"resetRule,omitempty"`
	Gate        *Gate            `json:"gate,omitempty"`
	Receipt     *receipt.Receipt `json:"receipt,omitempty"`
	Edits       []checklist.Edit `json:"edits,omitempty"`
	Letter      string           `json:"letter,omitempty"` // the one in the inbox that Edits came from
	Process     *Process         `json:"process,omitempty"`
	Title       string           `json:"customTitle,omitempty"`
	Model       string           `json:"model,omitempty"`
	ToolUseID   string           `json:"toolUseId,omitempty"`
	Writes      []string         `json:"writes,omitempty"` // the files that the call is about to change
	// Usage is that of a discarded answer or a side call. CostUSD is absent if the price is unknown.
	Usage   *model.Usage `json:"usage,omitempty"`
	CostUSD *float64     `json:"costUSD,omitempty"`
}

// A Transcript is the part of an Entry that holds a message.
type Transcript struct {
	UUID        string         `json:"uuid"`
	ParentUUID  *string        `json:"parentUuid"`
	IsSidechain bool           `json:"isSidechain"`
	UserType    string         `json:"userType"`
	Cwd         string         `json:"cwd"`
	Version     string         `json:"version"`
	GitBranch   string         `json:"gitBranch,omitempty"`
	IsMeta      bool           `json:"isMeta,omitzero"` // written by goppi, not by the person
	Message     *model.Message `json:"message"`

	// Instructions are the paths of the instruction files that a note holds.
	Instructions []string `json:"instructions,omitempty"`
	// IsResume marks the note that carries the work over into a fresh context.
	IsResume bool `json:"isCompactSummary,omitzero"`
	// IsAside marks goppi's request for a handoff or a summary, and the answers to it.
	IsAside bool `json:"isAside,omitzero"`

	// The rest go with a tool result.
	SourceUUID    string    `json:"sourceToolAssistantUUID,omitempty"`
	ToolUseResult codec.Raw `json:"toolUseResult,omitzero"`
	Saw           []Stamp   `json:"saw,omitempty"`
	ExitCode      *int      `json:"exitCode,omitzero"`
	Withheld      int       `json:"withheld,omitzero"` // tokens that went to a file instead
}

// A Stamp identifies the version of a file that the model saw.
type Stamp struct {
	Path    string `json:"path"`
	Size    int64  `json:"size"`
	ModTime int64  `json:"modTime"`
}

// A Header is the first line, and enough to list the session.
type Header struct {
	Format  int    `json:"format"`
	Project string `json:"project"` // the real path of the folder that it began in
	Name    string `json:"name,omitempty"`
	Prompt  string `json:"prompt"` // the start of the first prompt
	// Ancestors are the sessions that this one was forked from, oldest first.
	Ancestors []string `json:"ancestors,omitempty"`
}

// A Context is the fixed start of every request, stored so that neither a
// resume nor an upgrade changes it.
type Context struct {
	System string           `json:"system"`
	Tools  []model.ToolSpec `json:"tools"`
	// The user's choices that System and Tools were made from.
	CustomPrompt *string `json:"customPrompt,omitzero"`
	AddedPrompt  string  `json:"addedPrompt,omitempty"`
	ToolChoice   string  `json:"toolChoice,omitempty"`
	Small        bool    `json:"small,omitzero"` // made for a small window
	Root         string  `json:"root"`
}

// A Gate holds what has changed of the gate's state.
type Gate struct {
	On   *bool   `json:"on,omitzero"`
	Goal *string `json:"goal,omitzero"`
	Base string  `json:"base,omitempty"` // the tree that the work began with
	// Checks and NoWorse are the user's, from the command line. They last as long as Base.
	Checks  []string `json:"checks,omitempty"`
	NoWorse []string `json:"noWorse,omitempty"`
}

// A Process is a shell command and everything that it starts.
type Process struct {
	proc.Family `json:",embed"`
	Command     string `json:"command,omitempty"` // shortened
}
