package modeltest

import (
	"slices"
	"strings"
)

// A run is a stretch of messages of one role, which the service reads as one.
type run struct {
	role   string
	start  *node
	blocks []*node
}

// runs leaves out messages without content, which may stand anywhere.
func (r messagesRules) runs() []run {
	var runs []run
	for _, message := range r.body.get("messages").items() {
		role, blocks := message.text("role"), message.blocks("content")
		switch last := len(runs) - 1; {
		case len(blocks) == 0:
		case last >= 0 && runs[last].role == role:
			runs[last].blocks = append(runs[last].blocks, blocks...)
		default:
			runs = append(runs, run{role, message, blocks})
		}
	}
	return runs
}

func (t run) endsInServerTool() bool {
	return len(t.blocks) > 0 && isServerTool(t.blocks[len(t.blocks)-1].kind())
}

func (r messagesRules) checkOrder() *Error {
	var previous run
	seen := map[string]bool{}
	// The empty run at the end leaves the calls of a final turn unanswered.
	for _, next := range append(r.runs(), run{}) {
		if failure := checkPairing(previous, next); failure != nil {
			return failure
		}
		switch {
		case next.role == system && previous.role != user && !previous.endsInServerTool():
			return refuse(next.start, "role 'system' must follow a 'user' message or an 'assistant' message ending in a server tool result")
		case previous.role == system && next.role == user:
			return refuse(previous.start, "role 'system' must precede an 'assistant' message or end the array")
		case next.role == "" && previous.role == assistant && r.model.version >= 46 && !previous.endsInServerTool():
			return invalid("This model does not support assistant message prefill. The conversation must end with a user message.")
		}
		for _, block := range next.blocks {
			if id := block.text("id"); block.kind() == "tool_use" {
				if seen[id] {
					return refuse(block, "`tool_use` ids must be unique")
				}
				seen[id] = true
			}
		}
		previous = next
	}
	return nil
}

// checkPairing demands that next opens with one result for each call in previous.
func checkPairing(previous, next run) *Error {
	var calls, answered []string
	for _, block := range previous.blocks {
		if block.kind() == "tool_use" {
			calls = append(calls, block.text("id"))
		}
	}
	for i, block := range next.blocks {
		switch id := block.text("tool_use_id"); {
		case block.kind() != "tool_result":
		case !slices.Contains(calls, id):
			return refuse(block, "unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
				"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", id)
		case slices.Contains(answered, id):
			return refuse(block, "each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", id)
		case i == len(answered): // a result after other content does not count
			answered = append(answered, id)
		}
	}
	if open := slices.DeleteFunc(calls, func(id string) bool { return slices.Contains(answered, id) }); len(open) > 0 {
		return refuse(previous.start, "`tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
			"Each `tool_use` block must have a corresponding `tool_result` block in the next message.", strings.Join(open, ", "))
	}
	return nil
}
