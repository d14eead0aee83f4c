package modeltest

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
)

// messages is Anthropic's protocol.
type messages struct{}

func (m messages) read(x *exchange) {
	x.MaxTokens, x.Effort = x.body.number("max_tokens"), x.body.get("output_config").text("effort")
	deferred := map[string]*node{}
	for _, tool := range x.body.get("tools").items() {
		x.offer(tool, tool, "input_schema")
		if tool.is("defer_loading", true) {
			deferred[tool.text("name")] = tool
		}
	}
	for _, block := range x.body.blocks("system") {
		// Claude Code labels its requests with a block that the service takes out.
		if !strings.HasPrefix(block.text("text"), "x-anthropic-billing-header:") {
			x.add(system, block)
			x.say(system, block.text("text"))
		}
	}
	for _, message := range x.body.get("messages").items() {
		role := message.text("role")
		for _, block := range message.blocks("content") {
			x.add(role, block)
			m.readBlock(x, role, block)
			for _, name := range references(block) {
				if tool := deferred[name]; tool != nil {
					x.latest().loaded = append(x.latest().loaded, tool)
				}
			}
		}
	}
}

func (m messages) readBlock(x *exchange, role string, block *node) {
	turn := x.turn(role)
	switch block.kind() {
	case "text":
		x.say(role, block.text("text"))
	case "thinking":
		turn.Thinking = append(turn.Thinking, block.text("thinking"))
	case "tool_use":
		turn.Calls = append(turn.Calls, Call{block.text("id"), block.text("name"), string(encode(block.get("input").value))})
	case "tool_result":
		result := Result{CallID: block.text("tool_use_id"), IsError: block.is("is_error", true), Loaded: references(block)}
		for _, inner := range block.blocks("content") {
			addLine(&result.Text, inner.text("text"))
			m.readMedium(x, inner)
		}
		turn.Results = append(turn.Results, result)
	default:
		m.readMedium(x, block)
	}
}

func (messages) readMedium(x *exchange, block *node) {
	if kind := block.kind(); kind == "image" || kind == "document" {
		m := medium{node: block, document: kind == "document"}
		if source := block.get("source"); source.kind() == "base64" {
			m.mediaType, m.data = source.text("media_type"), source.text("data")
		}
		x.attach(m)
	}
}

// references returns the names of the tools that a block refers to.
func references(block *node) []string {
	var names []string
	switch block.kind() {
	case "tool_result":
		for _, inner := range block.get("content").items() {
			if inner.kind() == "tool_reference" {
				names = append(names, inner.text("tool_name"))
			}
		}
	case "tool_addition", "tool_removal":
		if tool := block.get("tool"); tool.kind() == "tool_reference" {
			names = append(names, tool.text("name"))
		}
	}
	return names
}

func (messages) overflow(x *exchange, window int) *Error {
	return invalid("prompt is too long: %d tokens > %d maximum", x.tokens, window)
}

func (m messages) whole(a *answer) object {
	var content []object
	if a.Thinking != "" {
		text := shownThinking(a)
		content = append(content, object{"type": "thinking", "thinking": text, "signature": a.to.binding.sign(text)})
	}
	if a.Text != "" {
		content = append(content, textBlock(a.Text))
	}
	for _, call := range a.Calls {
		content = append(content, toolUse(call, call.inputOr(object{})))
	}
	message := m.opening(a, a.usage.Output)
	message["content"] = content
	maps.Copy(message, m.ending(a))
	return message
}

func toolUse(call Call, input any) object {
	return object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input}
}

func (m messages) stream(a *answer, out *stream) {
	const ping = "event: ping\ndata: {\"type\":\"ping\"}\n\n"
	out.event("message_start", object{"message": m.opening(a, 1)})
	out.text(ping)

	index := 0
	start := func(block object) { out.event("content_block_start", object{"index": index, "content_block": block}) }
	delta := func(kind, key, text string) {
		out.event("content_block_delta", object{"index": index, "delta": object{"type": kind, key: text}})
	}
	deltas := func(kind, key, text string) {
		for piece := range a.deltas(text) {
			delta(kind, key, piece)
		}
	}
	stop := func() {
		out.event("content_block_stop", object{"index": index})
		index++
	}
	if a.Thinking != "" {
		text := shownThinking(a)
		start(object{"type": "thinking", "thinking": "", "signature": ""})
		deltas("thinking_delta", "thinking", text)
		delta("signature_delta", "signature", a.to.binding.sign(text))
		stop()
	}
	if a.Text != "" {
		start(textBlock(""))
		deltas("text_delta", "text", a.Text)
		stop()
	}
	for i, call := range a.Calls {
		start(toolUse(call, object{}))
		delta("input_json_delta", "partial_json", "")
		if call.Input != "{}" { // the service streams nothing for a call without arguments
			deltas("input_json_delta", "partial_json", call.Input)
		}
		stop()
		a.callSent(out, i)
	}

	overload := func() {
		out.event("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
	}
	if !a.spoil(out, ping, overload) {
		out.event("message_delta", object{"delta": m.ending(a), "usage": m.usage(a, a.usage.Output)})
		out.event("message_stop", object{})
	}
}

func (m messages) opening(a *answer, output int) object {
	usage := m.usage(a, output)
	hour := min(a.to.hourWrite, a.usage.CacheWrite)
	usage["cache_creation"] = object{"ephemeral_1h_input_tokens": hour, "ephemeral_5m_input_tokens": a.usage.CacheWrite - hour}
	message := object{
		"id": "msg_" + a.id, "type": "message", "role": assistant, "model": a.to.Model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
	if a.to.dropped != nil {
		message["input_transformations"] = a.to.dropped
	}
	return message
}

func (messages) ending(a *answer) object { return object{"stop_reason": a.Stop, "stop_sequence": nil} }

func (messages) usage(a *answer, output int) object {
	return object{
		"input_tokens":                a.usage.Input,
		"cache_creation_input_tokens": a.usage.CacheWrite,
		"cache_read_input_tokens":     a.usage.CacheRead,
		"output_tokens":               output,
	}
}

func (messages) failure(_ *exchange, e *Error) any {
	body := object{"type": cmp.Or(e.Type, anthropicErrorType(e.Status)), "message": e.Message}
	if e.Code != "" {
		details := object{"error_code": e.Code}
		maps.Copy(details, e.Details)
		body["details"] = details
	}
	return object{"type": "error", "error": body, "request_id": "req_modeltest"}
}

func anthropicErrorType(status int) string {
	const statusOverloaded = 529
	switch status {
	case http.StatusBadRequest:
		return "invalid_request_error"
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusPaymentRequired:
		return "billing_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusConflict:
		return "conflict_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusGatewayTimeout:
		return "timeout_error"
	case statusOverloaded:
		return "overloaded_error"
	}
	return "api_error"
}
