package print

import (
	"cmp"

	"github.com/google/uuid"

	"goppi/internal/base/version"
	"goppi/internal/model"
	"goppi/internal/session"
	"goppi/internal/store/journal"
	"goppi/internal/tool/shell"
)

type object = map[string]any

// A message is one object of the output. Its type comes first, for the eye.
type message struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype,omitempty"`
	UUID      string `json:"uuid"`
	SessionID string `json:"session_id"`
	Fields    object `json:",embed"`
}

// A stream turns events into the messages of Claude Code's stream-json.
type stream struct {
	sessionID string
	begun     bool
	early     []message // init must come first
}

func (s *stream) message(kind, subtype string, fields object) message {
	return message{Type: kind, Subtype: subtype, UUID: uuid.NewString(), SessionID: s.sessionID, Fields: fields}
}

func (s *stream) system(subtype string, fields object) []message {
	return []message{s.message("system", subtype, fields)}
}

func (s *stream) messages(e session.Event) []message {
	messages := s.translate(e)
	switch {
	case e.Kind == session.TurnStarted:
		s.begun = true
		return append(messages, s.early...)
	case !s.begun:
		s.early = append(s.early, messages...)
		return nil
	}
	return messages
}

func (s *stream) translate(e session.Event) []message {
	switch e.Kind {
	case session.TurnStarted:
		none := []string{}
		return s.system("init", object{
			"cwd": e.Start.Cwd, "model": e.Start.Model, "tools": e.Start.Tools, "permissionMode": e.Start.Mode,
			"apiKeySource": cmp.Or(e.Start.KeySource, "none"), "claude_code_version": version.Number, "output_style": "default",
			"mcp_servers": none, "slash_commands": e.Start.Commands, "skills": none, "plugins": none, "agents": none,
		})
	case session.Stored:
		return s.stored(e.Entry)
	case session.Shaped:
		if c := e.Entry.Compaction; c != nil {
			return s.system(journal.Boundary, object{"compact_metadata": object{"trigger": c.Trigger, "pre_tokens": c.PreTokens}})
		}
		return s.system("informational", object{"content": describeShaping(e.Entry), "level": "info"})
	case session.CallDenied:
		return s.system("permission_denied", object{"tool_name": e.Call.Name, "tool_use_id": e.Call.ID, "message": e.Text})
	case session.Notice:
		return s.system("informational", object{"content": e.Text, "level": "warning"})
	case session.Retrying:
		r := e.Retry
		if r.Attempt == 0 {
			return s.system("informational", object{"content": r.Text, "level": "warning"})
		}
		return s.system("api_retry", object{
			"attempt": r.Attempt, "max_retries": r.Of, "retry_delay_ms": r.Delay.Milliseconds(), "error_status": orNull(r.Status), "error": r.Fault.Public(),
		})
	case session.TaskChanged:
		t := e.Task
		if t.Status == shell.Running {
			return s.system("task_started", object{"task_id": t.ID, "description": t.Description, "task_type": "local_bash"})
		}
		return s.system("task_notification", object{"task_id": t.ID, "status": t.Status, "output_file": t.OutputFile, "summary": t.Summary})
	}
	return nil
}

// stored gives an answer as one message a block, and a tool result as one.
// Prompts and goppi's notes are not echoed.
func (s *stream) stored(e *journal.Entry) []message {
	var messages []message
	for i, b := range e.Message.Content {
		fields := object{"parent_tool_use_id": nil, "timestamp": e.Timestamp}
		switch {
		case e.Type == journal.TypeAssistant:
			fields["message"] = answer(e.Message.ID, e.Message.Model, b, *e.Message.Usage)
		case b.Type == model.TypeToolResult && s.begun:
			fields["message"] = object{"role": model.User, "content": []object{toolResult(b)}}
			if e.ToolUseResult != nil {
				fields["tool_use_result"] = e.ToolUseResult
			}
		default:
			continue
		}
		m := s.message(e.Type, "", fields)
		if i == len(e.Message.Content)-1 {
			m.UUID = e.UUID
		}
		messages = append(messages, m)
	}
	return messages
}

func answer(id, modelName string, b model.Block, usage model.Usage) object {
	return object{
		"id": id, "type": "message", "role": model.Assistant, "model": modelName,
		"content": model.Content{b}.Plain(), "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
}

func toolResult(b model.Block) object {
	result := object{"type": b.Type, "tool_use_id": b.ToolUseID, "is_error": b.IsError, "content": b.Content.Plain()}
	if len(b.Content) == 1 && b.Content[0].Type == model.TypeText {
		result["content"] = b.Content[0].Text
	}
	return result
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
