// Package hook runs the user's hooks and combines their answers. It knows the
// events' names and rules, and nothing of the agent that fires them.
package hook

import (
	"slices"
	"strings"

	"goppi/internal/guard/permission"
)

// The events that goppi fires.
const (
	SessionStart       = "SessionStart"
	Setup              = "Setup"
	SessionEnd         = "SessionEnd"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PermissionRequest  = "PermissionRequest"
	PermissionDenied   = "PermissionDenied"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	PostToolBatch      = "PostToolBatch"
	Stop               = "Stop"
	StopFailure        = "StopFailure"
	Interrupt          = "Interrupt"
	PreModelSwitch     = "PreModelSwitch"
	PostModelSwitch    = "PostModelSwitch"
	PreCompact         = "PreCompact"
	PostCompact        = "PostCompact"
	InstructionsLoaded = "InstructionsLoaded"
	ConfigChange       = "ConfigChange"
	CwdChanged         = "CwdChanged"
	FileChanged        = "FileChanged"
)

// otherEvents are Claude Code's events for things that goppi does not have.
const otherEvents = `UserPromptExpansion PreSkillShellCommand SubagentStart SubagentStop TaskCreated TaskCompleted TeammateIdle
Notification MessageDisplay DirectoryAdded WorktreeCreate WorktreeRemove Elicitation ElicitationResult`

// traits are how an event treats its hooks.
type traits struct {
	aboutTool   bool   // so "if" applies, and the subject is a tool's name
	noSubject   bool   // so the matcher is ignored
	blocks      bool   // exit code 2 and "decision" count
	takesText   bool   // plain output is context for the model
	takesPrompt bool   // a model may be the handler
	setsEnv     bool   // CLAUDE_ENV_FILE is there
	subjects    string // all that there can be, if they are few
}

func traitsOf(event string) (t traits, fired bool) {
	switch event {
	case PreToolUse, PostToolUse, PostToolUseFailure:
		return traits{aboutTool: true, blocks: true, takesPrompt: true}, true
	case PermissionRequest, PermissionDenied:
		return traits{aboutTool: true, takesPrompt: true}, true
	case UserPromptSubmit:
		return traits{noSubject: true, blocks: true, takesText: true, takesPrompt: true}, true
	case PostToolBatch, Stop:
		return traits{noSubject: true, blocks: true, takesPrompt: true}, true
	case SessionStart:
		return traits{takesText: true, setsEnv: true, subjects: "startup resume clear compact fork"}, true
	case Setup:
		return traits{setsEnv: true, subjects: "init maintenance"}, true
	case FileChanged:
		return traits{setsEnv: true}, true
	case CwdChanged:
		return traits{noSubject: true, setsEnv: true}, true
	case PreModelSwitch, ConfigChange, PreCompact:
		return traits{blocks: true}, true
	case PostModelSwitch:
		return traits{takesText: true}, true
	case SessionEnd, StopFailure, Interrupt, InstructionsLoaded, PostCompact:
		return traits{}, true
	}
	return traits{}, false
}

// eventNamed returns the spelling of an event's name, whatever its case.
func eventNamed(name string) (string, bool) {
	all := append(strings.Fields(otherEvents), SessionStart, Setup, SessionEnd, UserPromptSubmit, PreToolUse, PermissionRequest, PermissionDenied,
		PostToolUse, PostToolUseFailure, PostToolBatch, Stop, StopFailure, Interrupt, PreModelSwitch, PostModelSwitch, ConfigChange, CwdChanged, FileChanged,
		InstructionsLoaded, PreCompact, PostCompact)
	squeezed := strings.NewReplacer("_", "", "-", "").Replace(name)
	if i := slices.IndexFunc(all, func(event string) bool { return strings.EqualFold(event, squeezed) }); i >= 0 {
		return all[i], true
	}
	return name, false
}

// An Event is one occasion for hooks.
type Event struct {
	Name    string
	Subject string         // what matchers are tested against
	Input   map[string]any // besides what every event has
	// Meets reports whether a handler's "if" rule matches the event's tool call.
	Meets func(*permission.Rule) bool
}
