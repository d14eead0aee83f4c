package modeltest

import (
	"fmt"
	"maps"
	"time"
)

// responses is OpenAI's current protocol, without stored responses.
type responses struct{ openAI }

// afterReasoning ends the id of an item that was preceded by a reasoning item,
// so that any server can tell when the two are parted.
const afterReasoning = "_r"

// inputItems returns a request's input, for which a string is short.
func inputItems(body *node) []*node {
	input := body.get("input")
	if text, ok := input.value.(string); ok {
		return []*node{{value: object{"role": user, "content": text}, parent: input}}
	}
	return input.items()
}

func (responses) read(x *exchange) {
	x.MaxTokens, x.Effort = x.body.number("max_output_tokens"), x.body.get("reasoning").text("effort")
	for _, tool := range x.body.get("tools").items() {
		x.offer(tool, tool, "parameters")
	}
	if instructions := x.body.text("instructions"); instructions != "" {
		x.add(system, x.body.get("instructions"))
		x.say(system, instructions)
	}
	for _, item := range inputItems(x.body) {
		switch item.kind() {
		case "", "message":
			role := openAIRole(item)
			x.add(role, item)
			x.say(role, readOpenAIContent(x, item.blocks("content")))
		case "reasoning":
			x.add(assistant, item)
			text := readOpenAIContent(x, item.get("summary").items())
			turn := x.turn(assistant)
			turn.Thinking = append(turn.Thinking, text)
		case "function_call":
			x.add(assistant, item)
			turn := x.turn(assistant)
			turn.Calls = append(turn.Calls, Call{item.text("call_id"), item.text("name"), item.text("arguments")})
		case "function_call_output":
			x.add(user, item)
			text := readOpenAIContent(x, item.blocks("output"))
			turn := x.turn(user)
			turn.Results = append(turn.Results, Result{CallID: item.text("call_id"), Text: text})
		default:
			x.add(system, item)
		}
	}
}

func (responses) overflow(x *exchange, _ int) *Error {
	return reject(x.body.get("input"), "context_length_exceeded",
		"Your input exceeds the context window of this model. Please adjust your input and try again.")
}

// output returns the answer's items in their final form.
func (responses) output(a *answer) []object {
	var items []object
	suffix := ""
	if a.Thinking != "" {
		suffix = afterReasoning
		var summary []object
		if a.to.body.get("reasoning").has("summary") {
			summary = append(summary, object{"type": "summary_text", "text": a.Thinking})
		}
		id := "rs_" + a.id
		items = append(items, object{"type": "reasoning", "id": id, "summary": summary, "encrypted_content": encryptedReasoning(a.to.Model, id)})
	}
	if a.Text != "" {
		phase := "final_answer"
		if len(a.Calls) > 0 {
			phase = "commentary"
		}
		items = append(items, object{
			"type": "message", "id": "msg_" + a.id + suffix, "role": assistant, "status": "completed", "phase": phase,
			"content": []object{outputText(a.Text)},
		})
	}
	for i, call := range a.Calls {
		items = append(items, object{
			"type": "function_call", "id": fmt.Sprintf("fc_%s_%d%s", a.id, i, suffix), "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Input,
		})
	}
	return items
}

func encryptedReasoning(model, id string) string { return seal([]byte(model + " " + id)) }

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func (responses) envelope(a *answer, status string) object {
	return object{
		"id": "resp_" + a.id, "object": "response", "created_at": time.Now().Unix(), "model": a.to.Model,
		"status": status, "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
}

func (r responses) whole(a *answer) object {
	response := r.envelope(a, "incomplete")
	switch {
	case a.outOfRoom():
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	case a.Stop == "refusal":
		response["incomplete_details"] = object{"reason": "content_filter"}
	default:
		response["status"] = "completed"
	}
	response["output"] = r.output(a)
	response["usage"] = object{
		"input_tokens":          a.usage.prompt(),
		"input_tokens_details":  cacheDetails(a.usage),
		"output_tokens":         a.usage.Output,
		"output_tokens_details": object{"reasoning_tokens": min(tokensIn(len(a.Thinking)), a.usage.Output)},
		"total_tokens":          a.usage.prompt() + a.usage.Output,
	}
	return response
}

func cacheDetails(u Usage) object {
	return object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite}
}

func (r responses) stream(a *answer, out *stream) {
	events := &responseEvents{answer: a, out: out}
	events.send("created", object{"response": r.envelope(a, "in_progress")})
	events.send("in_progress", object{"response": r.envelope(a, "in_progress")})
	items := r.output(a)
	for i, item := range items {
		events.index, events.item = i, item
		switch item["type"] {
		case "reasoning":
			events.reasoning()
		case "message":
			events.message()
		default:
			call := i - (len(items) - len(a.Calls))
			events.call(a.Calls[call])
			a.callSent(out, call)
		}
	}

	overload := func() {
		failed := r.envelope(a, "failed")
		failed["error"] = object{"code": overloaded().Code, "message": overloaded().Message}
		events.send("failed", object{"response": failed})
	}
	if !a.spoil(out, sseComment, overload) {
		response := r.whole(a)
		events.send(fmt.Sprint(response["status"]), object{"response": response})
	}
}

// responseEvents numbers the events of one answer and ties them to its items.
type responseEvents struct {
	*answer
	out      *stream
	sequence int
	index    int
	item     object // in its final form
}

func (e *responseEvents) send(kind string, members object) {
	members["sequence_number"] = e.sequence
	e.sequence++
	e.out.event("response."+kind, members)
}

// open announces the item, with blanks in place of what is still to come.
func (e *responseEvents) open(blanks object) {
	item := maps.Clone(e.item)
	maps.Copy(item, blanks)
	e.send("output_item.added", object{"output_index": e.index, "item": item})
}

func (e *responseEvents) within(kind string, members object) {
	members["output_index"], members["item_id"] = e.index, e.item["id"]
	e.send(kind, members)
}

func (e *responseEvents) close() {
	e.send("output_item.done", object{"output_index": e.index, "item": e.item})
}

func (e *responseEvents) reasoning() {
	e.open(object{"summary": []object{}, "encrypted_content": nil})
	summary, _ := e.item["summary"].([]object)
	for _, part := range summary {
		e.within("reasoning_summary_part.added", object{"summary_index": 0, "part": object{"type": "summary_text", "text": ""}})
		for piece := range e.deltas(e.Thinking) {
			e.within("reasoning_summary_text.delta", object{"summary_index": 0, "delta": piece})
		}
		e.within("reasoning_summary_text.done", object{"summary_index": 0, "text": e.Thinking})
		e.within("reasoning_summary_part.done", object{"summary_index": 0, "part": part})
	}
	e.close()
}

func (e *responseEvents) message() {
	e.open(object{"status": "in_progress", "content": []object{}})
	e.within("content_part.added", object{"content_index": 0, "part": outputText("")})
	for piece := range e.deltas(e.Text) {
		e.within("output_text.delta", object{"content_index": 0, "delta": piece})
	}
	e.within("output_text.done", object{"content_index": 0, "text": e.Text})
	e.within("content_part.done", object{"content_index": 0, "part": outputText(e.Text)})
	e.close()
}

func (e *responseEvents) call(call Call) {
	e.open(object{"status": "in_progress", "arguments": ""})
	for piece := range e.deltas(call.Input) {
		e.within("function_call_arguments.delta", object{"delta": piece})
	}
	e.within("function_call_arguments.done", object{"arguments": call.Input})
	e.close()
}
