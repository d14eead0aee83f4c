package modeltest

import (
	"cmp"
	"net/http"
	"time"
)

// chat is Chat Completions. The model's name decides whose version of it is
// spoken: that of OpenAI, DeepSeek, Gemini, or else llama.cpp.
type chat struct{ openAI }

const geminiCallPrefix = "function-call-"

func (chat) read(x *exchange) {
	x.MaxTokens = cmp.Or(x.body.number("max_completion_tokens"), x.body.number("max_tokens"))
	x.Effort = cmp.Or(x.body.text("reasoning_effort"), x.body.get("reasoning").text("effort"))
	readChat(x, "reasoning_content")
}

// readChat reads tools and messages, which Ollama shapes almost alike.
func readChat(x *exchange, thinkingKey string) {
	for _, tool := range x.body.get("tools").items() {
		x.offer(tool, tool.get("function"), "parameters")
	}
	for _, message := range x.body.get("messages").items() {
		role := openAIRole(message)
		x.add(role, message)
		text := readOpenAIContent(x, message.blocks("content"))
		for _, image := range message.get("images").items() {
			data, _ := image.value.(string)
			x.attach(medium{node: image, data: data})
		}
		if role == system {
			x.say(role, text)
			continue
		}
		turn := x.turn(role)
		if message.text("role") == "tool" {
			turn.Results = append(turn.Results, Result{CallID: cmp.Or(message.text("tool_call_id"), message.text("tool_name")), Text: text})
			continue
		}
		addLine(&turn.Text, text)
		if thinking := message.text(thinkingKey); thinking != "" {
			turn.Thinking = append(turn.Thinking, thinking)
		}
		for _, call := range message.get("tool_calls").items() {
			function := call.get("function")
			input := function.text("arguments")
			if arguments := function.get("arguments").members(); arguments != nil {
				input = string(encode(arguments))
			}
			turn.Calls = append(turn.Calls, Call{call.text("id"), function.text("name"), input})
		}
	}
}

func (chat) overflow(x *exchange, window int) *Error {
	if x.from("gpt") || x.from("deepseek") {
		return reject(x.body.get("messages"), "context_length_exceeded",
			"This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, x.tokens)
	}
	return llamaOverflow(x.tokens, window)
}

func llamaOverflow(tokens, window int) *Error {
	failure := invalid("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", tokens, window)
	failure.Type = "exceed_context_size_error"
	failure.Details = object{"code": http.StatusBadRequest, "n_prompt_tokens": tokens, "n_ctx": window}
	return failure
}

func (chat) failure(x *exchange, e *Error) any {
	if x.from("gemini") {
		return []object{openAIFailure(e)}
	}
	return openAIFailure(e)
}

func (chat) envelope(a *answer, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": time.Now().Unix(), "model": a.to.Model, "choices": choices}
}

func (chat) toolCall(a *answer, i int, arguments string) object {
	call := object{"id": a.Calls[i].ID, "type": "function", "function": object{"name": a.Calls[i].Name, "arguments": arguments}}
	if a.to.from("gemini") && i == 0 { // parallel calls share one signature
		call["extra_content"] = object{"google": object{"thought_signature": seal([]byte(a.id))}}
	}
	return call
}

func (chat) finishReason(a *answer) string {
	switch {
	case a.outOfRoom():
		return "length"
	case a.Stop == "refusal":
		return "content_filter"
	case a.Stop == "tool_use" && !a.to.from("gemini"):
		return "tool_calls"
	}
	return "stop"
}

func (chat) usage(a *answer) object {
	usage := object{
		"prompt_tokens":         a.usage.prompt(),
		"prompt_tokens_details": cacheDetails(a.usage),
		"completion_tokens":     a.usage.Output,
		"total_tokens":          a.usage.prompt() + a.usage.Output,
	}
	if a.to.from("deepseek") {
		usage["prompt_cache_hit_tokens"] = a.usage.CacheRead
		usage["prompt_cache_miss_tokens"] = a.usage.prompt() - a.usage.CacheRead
	}
	return usage
}

// thinking is empty for OpenAI's models, which show none over this protocol.
func (chat) thinking(a *answer) string {
	if a.to.from("gpt") {
		return ""
	}
	return a.Thinking
}

func (c chat) whole(a *answer) object {
	message := object{"role": assistant, "content": nil}
	if a.Text != "" {
		message["content"] = a.Text
	}
	if c.thinking(a) != "" {
		message["reasoning_content"] = a.Thinking
	}
	var calls []object
	for i, call := range a.Calls {
		calls = append(calls, c.toolCall(a, i, call.Input))
		message["tool_calls"] = calls
	}
	completion := c.envelope(a, "chat.completion", object{"index": 0, "message": message, "finish_reason": c.finishReason(a)})
	completion["usage"] = c.usage(a)
	return completion
}

func (c chat) stream(a *answer, out *stream) {
	const kind = "chat.completion.chunk"
	send := func(delta object, finish any) {
		out.data(c.envelope(a, kind, object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	sendCall := func(fragment object) { send(object{"tool_calls": []object{fragment}}, nil) }

	send(object{"role": assistant, "content": ""}, nil)
	for piece := range a.deltas(c.thinking(a)) {
		send(object{"reasoning_content": piece}, nil)
	}
	for piece := range a.deltas(a.Text) {
		send(object{"content": piece}, nil)
	}
	for i, call := range a.Calls {
		if a.to.from("gemini") { // whole, and without an index
			sendCall(c.toolCall(a, i, call.Input))
		} else {
			opening := c.toolCall(a, i, "")
			opening["index"] = i
			sendCall(opening)
			for piece := range a.deltas(call.Input) {
				sendCall(object{"index": i, "function": object{"arguments": piece}})
			}
		}
		a.callSent(out, i)
	}

	if a.spoil(out, sseComment, func() { out.data(openAIFailure(overloaded())) }) {
		return
	}
	send(object{}, c.finishReason(a))
	if a.to.body.get("stream_options").is("include_usage", true) {
		last := c.envelope(a, kind)
		last["usage"] = c.usage(a)
		out.data(last)
	}
	out.text("data: [DONE]\n\n")
}
