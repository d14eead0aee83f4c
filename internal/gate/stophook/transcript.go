package stophook

import (
	"regexp"
	"slices"
	"strings"

	"goppi/internal/agent/window"
	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/gate"
	"goppi/internal/model"
	"goppi/internal/store/journal"
	"goppi/internal/store/receipt"
)

// blockedWord begins the answer of an agent that has no Finish and cannot go on.
const blockedWord = "BLOCKED"

// readTranscript finds the goal, the open to-dos and this turn's denials. The
// checks do not depend on it, so a transcript that cannot be read is an empty one.
func readTranscript(in Input) (gate.Claim, gate.Work) {
	var work gate.Work
	var said []string
	calls := map[string]model.Block{}
	denial := regexp.MustCompile(`(?i)permission|approv|was (denied|rejected|blocked)`)
	_, _ = journal.Read(in.Transcript, func(e *journal.Entry) {
		if e.Type != journal.TypeUser && e.Type != journal.TypeAssistant || e.IsSidechain {
			return
		}
		if words := e.Message.Content.Typed(); e.Type == journal.TypeUser && words != "" && !e.IsMeta && !e.IsResume {
			said, work.Denied, work.Todos = append(said, words), nil, nil
		}
		for _, b := range e.Message.Content {
			call, result := calls[b.ToolUseID], b.Content.Text()
			if delete(calls, b.ToolUseID); b.Type == model.TypeToolUse {
				calls[b.ID] = b
			} else if b.IsError && !strings.HasPrefix(result, "Exit code") && denial.MatchString(result) {
				work.Denied = append(work.Denied, window.Describe(call))
			} else if call.Name == "TodoWrite" && !b.IsError {
				work.Todos = openTodos(call.Input)
			}
		}
	})
	work.Goal, work.Denied = strings.Join(said, "\n\nLater: "), slices.Compact(work.Denied)
	claim := gate.Claim{Summary: in.Closing, Outside: true}
	if strings.HasPrefix(strings.TrimLeft(in.Closing, "#* \n"), blockedWord) {
		claim.State = receipt.Blocked
	}
	return claim, work
}

func openTodos(input codec.Raw) (open []string) {
	var in struct {
		Todos []struct {
			Content string `json:"content"`
			Status  string `json:"status"`
		} `json:"todos"`
	}
	_ = codec.Decode(input, &in) // the call succeeded
	for _, todo := range in.Todos {
		if todo.Status != "completed" {
			open = append(open, text.Line(todo.Content, 200))
		}
	}
	return open
}
