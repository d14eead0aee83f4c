package modeltest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const defaultDeltaSize = 32

// An answer is a Reply with everything that the script left open filled in.
type answer struct {
	Reply
	to    *exchange
	id    string
	usage Usage
}

func newAnswer(x *exchange, reply Reply, id string) *answer {
	a := &answer{Reply: reply, to: x, id: id, usage: x.Usage}
	a.Calls = slices.Clone(a.Calls) // a script may return the same reply twice
	size := len(a.Thinking) + len(a.Text)
	for i := range a.Calls {
		call := &a.Calls[i]
		call.ID = cmp.Or(call.ID, fmt.Sprintf("%s%s_%d", callPrefix(x.Request), id, i))
		call.Input = cmp.Or(call.Input, "{}")
		size += len(call.Name) + len(call.Input)
	}
	if a.Stop == "" {
		a.Stop = "end_turn"
		if len(a.Calls) > 0 {
			a.Stop = "tool_use"
		}
	}
	a.usage.Output = tokensIn(size)
	if reply.Usage != nil {
		a.usage = *reply.Usage
	}
	return a
}

func callPrefix(r *Request) string {
	switch {
	case r.Protocol == Messages:
		return "toolu_"
	case r.from("gemini"):
		return geminiCallPrefix
	}
	return "call_"
}

// Render returns the stream that would carry a reply, for Reply.Raw, so that a
// long one can be made before it is asked for. The reply must not break.
func Render(protocol Protocol, model string, reply Reply) string {
	x := &exchange{Request: &Request{Protocol: protocol, Model: model, Stream: true}, body: &node{}}
	out := &stream{}
	reply.Break, reply.AfterCall = Intact, nil
	x.dialect().stream(newAnswer(x, reply, "rendered"), out)
	return string(out.pending)
}

func (a *answer) send(out *stream) {
	switch {
	case a.Raw != "":
		out.pending = []byte(a.Raw)
	case a.to.Stream:
		a.to.dialect().stream(a, out)
	default:
		out.pending = encode(a.to.dialect().whole(a))
	}
	out.flush()
}

// deltas cuts text into the pieces that a stream carries.
func (a *answer) deltas(text string) iter.Seq[string] {
	size := cmp.Or(a.DeltaSize, defaultDeltaSize)
	return func(yield func(string) bool) {
		start, characters := 0, 0
		for at := range text {
			if characters == size {
				if !yield(text[start:at]) {
					return
				}
				start, characters = at, 0
			}
			characters++
		}
		if start < len(text) {
			yield(text[start:])
		}
	}
}

// callSent tells the script that call i is complete in the stream.
func (a *answer) callSent(out *stream, i int) {
	if a.AfterCall != nil {
		out.flush()
		a.AfterCall(i)
	}
}

// spoil breaks the stream if the script asks for that, and reports whether it did.
func (a *answer) spoil(out *stream, keepAlive string, overload func()) bool {
	switch a.Break {
	case Intact:
		return false
	case Hangup:
		out.hangUp()
	case Stall:
		out.stall(keepAlive)
	case Overload:
		overload()
	}
	return true
}

// outOfRoom reports whether a limit cut the answer off.
func (a *answer) outOfRoom() bool {
	return a.Stop == "max_tokens" || a.Stop == "model_context_window_exceeded"
}

// prompt is the size of the whole prompt, cached or not.
func (u Usage) prompt() int { return u.Input + u.CacheWrite + u.CacheRead }

// inputOr returns the call's input for a protocol that carries it as JSON, not
// as text, and the fallback if it is invalid.
func (c Call) inputOr(fallback any) any {
	if input := jsontext.Value(c.Input); input.IsValid() {
		return input
	}
	return fallback
}
