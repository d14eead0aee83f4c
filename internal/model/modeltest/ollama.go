package modeltest

import (
	"cmp"
	"encoding/base64"
	"time"
)

// ollama is Ollama's own protocol: one JSON object a line.
type ollama struct{}

const defaultOllamaWindow = 4096

func (ollama) read(x *exchange) {
	x.Stream = !x.body.is("stream", false)
	x.MaxTokens, x.Effort = max(x.body.get("options").number("num_predict"), 0), x.body.text("think")
	readChat(x, "thinking")
}

// check refuses little: Ollama ignores what it does not know, and fails only on
// what it cannot decode.
func (ollama) check(x *exchange) *Error {
	switch {
	case x.Model == "":
		return invalid("model is required")
	case x.Effort != "" && !words("low medium high max").has(x.Effort):
		return invalid(`invalid think value: %q (must be "high", "medium", "low", "max", true, or false)`, x.Effort)
	}
	return cmp.Or(
		first(x.body.get("messages").items(), checkOllamaMessage),
		first(x.media, func(m medium) *Error {
			if _, err := base64.StdEncoding.DecodeString(m.data); err != nil {
				return invalid("%v", err)
			}
			return nil
		}),
	)
}

func checkOllamaMessage(message *node) *Error {
	if _, ok := message.get("content").value.(string); !ok && message.has("content") {
		return invalid("json: cannot unmarshal array into Go struct field ChatRequest.messages.content of type string")
	}
	return first(message.get("tool_calls").items(), func(call *node) *Error {
		if function := call.get("function"); function.has("arguments") && function.get("arguments").members() == nil {
			return invalid("json: cannot unmarshal string into Go struct field ChatRequest.messages.tool_calls.function.arguments")
		}
		return nil
	})
}

// ollamaWindow is the context that a request gets from a model of the given size.
func ollamaWindow(x *exchange, maximum int) int {
	return min(cmp.Or(x.body.get("options").number("num_ctx"), defaultOllamaWindow), maximum)
}

// overflow drops the oldest messages until the rest fits, and refuses only if
// the client forbids that.
func (ollama) overflow(x *exchange, window int) *Error {
	if x.body.is("truncate", false) { // the runner's error is passed on as text
		return invalid("%s", encode(openAIFailure(llamaOverflow(x.tokens, window))))
	}
	start := 0
	for _, part := range x.parts[:len(x.parts)-1] {
		if x.tokens-x.Cut > window && (part.role == user || part.role == assistant) {
			x.Cut += part.end - start
		}
		start = part.end
	}
	x.Cut = max(x.Cut, x.tokens-window)
	return nil
}

// cachePlan is empty, because Ollama does not report what it reused.
func (ollama) cachePlan(*exchange) cachePlan { return cachePlan{} }

func (ollama) failure(_ *exchange, e *Error) any { return object{"error": e.Message} }

func (ollama) envelope(a *answer, message object) object {
	message["role"] = assistant
	if message["content"] == nil {
		message["content"] = ""
	}
	return object{"model": a.to.Model, "created_at": time.Now().UTC(), "message": message, "done": false}
}

func (o ollama) ending(a *answer, message object) object {
	last := o.envelope(a, message)
	last["done"], last["done_reason"] = true, "stop"
	if a.outOfRoom() {
		last["done_reason"] = "length"
	}
	last["prompt_eval_count"], last["eval_count"] = a.usage.prompt(), a.usage.Output
	return last
}

func (ollama) toolCall(call Call, i int) object {
	return object{"id": call.ID, "function": object{"index": i, "name": call.Name, "arguments": call.inputOr(call.Input)}}
}

func (o ollama) whole(a *answer) object {
	message := object{"content": a.Text}
	if a.Thinking != "" {
		message["thinking"] = a.Thinking
	}
	var calls []object
	for i, call := range a.Calls {
		calls = append(calls, o.toolCall(call, i))
		message["tool_calls"] = calls
	}
	return o.ending(a, message)
}

func (o ollama) stream(a *answer, out *stream) {
	for piece := range a.deltas(a.Thinking) {
		out.line(o.envelope(a, object{"thinking": piece}))
	}
	for piece := range a.deltas(a.Text) {
		out.line(o.envelope(a, object{"content": piece}))
	}
	for i, call := range a.Calls {
		out.line(o.envelope(a, object{"tool_calls": []object{o.toolCall(call, i)}}))
		a.callSent(out, i)
	}
	overload := func() { out.line(object{"error": "server busy, please try again.  maximum pending requests exceeded"}) }
	if !a.spoil(out, "", overload) { // Ollama has no keep-alive
		out.line(o.ending(a, object{}))
	}
}
