package wire

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
)

// An Answer is an assistant message under construction. It is where servers'
// mistakes are put right, so that a history holds only what any API accepts.
type Answer struct {
	ID    string
	Stop  string
	Usage model.Usage

	model, origin string
	history       []*model.Message
	listener      model.Listener
	parts         []*Part
	offered       int // the parts before this one have been offered to the listener
}

// A Part is one block of an Answer.
type Part struct {
	model.Block
	// Body is the text, the thinking or the call's input, as far as it has come.
	Body  []byte
	ready bool
	named bool // the call's id has been checked
}

// NewAnswer starts the answer of target to req.
func NewAnswer(target *model.Target, protocol string, req *model.Request, l model.Listener) *Answer {
	return &Answer{model: target.Name, origin: Origin(target, protocol), history: req.Messages, listener: l}
}

// Open adds a block.
func (a *Answer) Open(b model.Block) *Part {
	p := &Part{Block: b}
	a.parts = append(a.parts, p)
	return p
}

// Add appends to a part's body.
func (a *Answer) Add(p *Part, delta string) {
	p.Body = append(p.Body, delta...)
	if p.Type != model.TypeToolUse && delta != "" {
		a.listener.Delta(p.Type, delta)
	}
}

// Only returns the answer's one part of the given type, for protocols that
// have one text and one thinking per answer.
func (a *Answer) Only(blockType string) *Part {
	if i := slices.IndexFunc(a.parts, func(p *Part) bool { return p.Type == blockType }); i >= 0 {
		return a.parts[i]
	}
	return a.Open(model.Block{Type: blockType})
}

// Ready notes that a call's input has all arrived, and offers the listener the
// calls that no unfinished one precedes.
func (a *Answer) Ready(p *Part) {
	p.ready = true
	for ; a.offered < len(a.parts); a.offered++ {
		if next := a.parts[a.offered]; next.Type == model.TypeToolUse {
			if !next.ready {
				return
			}
			a.listener.Call(a.call(next, false))
		}
	}
}

// Message returns the answer as far as it has come.
func (a *Answer) Message() *model.Message {
	m := &model.Message{
		ID: a.ID, Type: "message", Role: model.Assistant, Model: a.model, Origin: a.origin,
		StopReason: a.Stop, Usage: &a.Usage,
	}
	if m.ID == "" {
		m.ID = "msg_" + rand.Text()
	}
	cutOff := a.Stop == model.StopMaxTokens || a.Stop == model.StopWindow
	for i, p := range a.parts {
		b := p.Block
		switch b.Type {
		case model.TypeText:
			if b.Text = string(p.Body); text.Blank(b.Text) {
				continue
			}
		case model.TypeThinking:
			b.Thinking = new(string(p.Body))
			if b.Signature == nil {
				b.Signature = new("")
			}
		case model.TypeToolUse:
			b = a.call(p, cutOff && i == len(a.parts)-1)
		}
		m.Content = append(m.Content, b)
	}
	// Some servers say "stop" after tool calls, and some say "tool_calls" after none.
	if a.Stop == model.StopEnd || a.Stop == model.StopToolUse {
		m.StopReason = model.StopEnd
		if len(m.Content.Calls()) > 0 {
			m.StopReason = model.StopToolUse
		}
	}
	return m
}

// call returns a part as a tool call with a usable id, name and input.
func (a *Answer) call(p *Part, cutOff bool) model.Block {
	if !p.named && (p.ID == "" || identifier(p.ID) != p.ID || a.taken(p)) {
		p.ID = "call_" + rand.Text()
	}
	p.named = true
	b := p.Block
	if b.Name = identifier(b.Name); b.Name == "" {
		b.Name = "unnamed"
	}
	input := codec.Raw(bytes.TrimSpace(p.Body))
	if inner := ""; input.Kind() == '"' && codec.Decode(input, &inner) == nil {
		input = codec.Raw(inner)
	}
	b.Input = codec.Raw("{}")
	switch {
	case input.Kind() == '{' && codec.Decode(input, new(codec.Raw)) == nil:
		b.Input = codec.Encode(input)
	case cutOff:
		b.Fault = "Not run: your answer reached the output limit before this call's input was complete. Do the work in smaller calls."
	case Present(input):
		b.Fault = "Not run: the input is not a valid JSON object. It ended with: " + text.Tail(text.Clean(string(input)), 200)
	}
	return b
}

// taken reports whether an earlier call has p's id. Some servers count from
// zero in every answer.
func (a *Answer) taken(p *Part) bool {
	for _, m := range a.history {
		for i := range m.Content {
			if m.Content[i].ID == p.ID {
				return true
			}
		}
	}
	return slices.ContainsFunc(a.parts, func(other *Part) bool { return other.named && other.ID == p.ID })
}

// identifier returns s in the alphabet and length that every API accepts.
func identifier(s string) string {
	return text.Head(strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, strings.TrimSpace(s)), 64)
}
