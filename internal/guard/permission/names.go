package permission

import (
	"slices"
	"strings"
)

// toolNames are Claude Code's tools. Rules may name them all, so that one
// settings file serves both programs.
const toolNames = `Agent Artifact AskUserQuestion Bash Cd ClaudeDesign CronCreate CronDelete CronList Edit EndConversation EnterPlanMode
EnterWorktree ExitPlanMode ExitWorktree Glob Grep LSP ListAgents ListMcpResourcesTool Monitor NotebookEdit OfferChromeSetup PowerShell
Projects PushNotification Read ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RemoteTrigger ReportFindings ScheduleWakeup
SendFeedback SendMessage SendUserFile SendUserMessage SetGoal ShareOnboardingGuide ShowOnboardingRolePicker Skill StructuredOutput
SubagentHandback TaskCreate TaskGet TaskList TaskStop TaskUpdate TodoWrite ToolSearch WaitForMcpServers WebFetch WebSearch Workflow Write
propose_skills`

// KnownTool returns the spelling of a built-in tool's name, whatever its case.
func KnownTool(name string) (string, bool) {
	for known := range strings.FieldsSeq(toolNames) {
		if len(known) == len(name) && strings.EqualFold(known, name) {
			return known, true
		}
	}
	return name, false
}

// CurrentName maps a tool's former name to its present one.
func CurrentName(name string) string {
	switch name {
	case "KillShell", "KillBash":
		return "TaskStop"
	case "Task":
		return "Agent"
	case "ListPeers":
		return "ListAgents"
	case "Brief":
		return "SendUserMessage"
	case "ProposeGoal":
		return "SetGoal"
	case "SlashCommand":
		return "Skill"
	case "ListMcpResources", "ReadMcpResource", "ReadMcpResourceDir":
		return name + "Tool"
	}
	return name
}

// Retired reports whether name was a tool once, and has no successor of its own.
func Retired(name string) bool {
	return slices.Contains([]string{"MultiEdit", "BashOutput", "TaskOutput", "LS", "NotebookRead", "TodoRead"}, name)
}

// wildcard reports whether text matches a pattern that was split at its stars.
func wildcard(pieces []string, text string) bool {
	last := len(pieces) - 1
	if last == 0 {
		return text == pieces[0]
	}
	text, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1:last] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[last])
}
