package anthropic

import (
	"cmp"
	"net/http"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

// A reader turns the server's events, or its whole message, into an answer.
type reader struct {
	answer   *wire.Answer
	progress func()
	open     map[int]*wire.Part
	current  event // reused, as a long answer has tens of thousands
}

type event struct {
	Type    string   `json:"type"`
	Index   int      `json:"index"`
	Message *message `json:"message"`
	Block   *block   `json:"content_block"`
	Delta   struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		PartialJSON string `json:"partial_json"`
		Signature   string `json:"signature"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Usage *model.Usage `json:"usage"`
}

type message struct {
	ID             string      `json:"id"`
	Content        []block     `json:"content"`
	StopReason     string      `json:"stop_reason"`
	Usage          model.Usage `json:"usage"`
	wire.Complaint `json:",embed"`
}

type block struct {
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	Thinking  string    `json:"thinking"`
	Signature string    `json:"signature"`
	Data      string    `json:"data"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Input     codec.Raw `json:"input"`
}

func (r *reader) whole(res *http.Response) error {
	var m message
	if err := wire.ReadJSON(res, &m); err != nil {
		return err
	}
	if m.Made() {
		return m.Failure()
	}
	r.answer.ID, r.answer.Usage = m.ID, m.Usage
	for i, b := range m.Content {
		r.start(i, b)
		r.stop(i)
	}
	return r.finish(m.StopReason)
}

func (r *reader) event(data []byte) (last bool, err error) {
	r.current = event{}
	e := &r.current
	if err := wire.Decode(data, e); err != nil {
		return false, err
	}
	switch e.Type {
	case "content_block_delta":
		if p := r.open[e.Index]; p != nil {
			r.answer.Add(p, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON)
			if e.Delta.Signature != "" && p.Signature != nil {
				*p.Signature += e.Delta.Signature
			}
		}
	case "message_start":
		if e.Message != nil {
			r.answer.ID, r.answer.Usage = e.Message.ID, e.Message.Usage
		}
	case "content_block_start":
		if e.Block != nil {
			r.start(e.Index, *e.Block)
		}
	case "content_block_stop":
		r.stop(e.Index)
	case "message_delta":
		r.answer.Stop = cmp.Or(e.Delta.StopReason, r.answer.Stop)
		if e.Usage != nil {
			r.count(*e.Usage)
		}
	case "message_stop":
		return true, r.finish(r.answer.Stop)
	case "error":
		return true, wire.Failure(0, data)
	default:
		return false, nil // a ping is no sign of progress
	}
	r.progress()
	return false, nil
}

func (r *reader) start(index int, b block) {
	var p *wire.Part
	switch b.Type {
	case model.TypeText, model.TypeRedacted:
		p = r.answer.Open(model.Block{Type: b.Type, Data: b.Data})
	case model.TypeThinking:
		p = r.answer.Open(model.Thought("", b.Signature))
	case model.TypeToolUse:
		p = r.answer.Open(model.Block{Type: b.Type, ID: b.ID, Name: b.Name, Input: b.Input})
	default:
		return
	}
	r.answer.Add(p, b.Text+b.Thinking)
	if r.open == nil {
		r.open = map[int]*wire.Part{}
	}
	r.open[index] = p
}

func (r *reader) stop(index int) {
	p := r.open[index]
	delete(r.open, index)
	if p == nil || p.Type != model.TypeToolUse {
		return
	}
	// In a stream the opening "{}" is a placeholder, unless no input follows it.
	if len(p.Body) == 0 && string(p.Input) != "{}" {
		p.Body = p.Input
	}
	r.answer.Ready(p)
}

// count takes in running totals, which leave out what has not changed.
func (r *reader) count(now model.Usage) {
	u := &r.answer.Usage
	*u = model.Usage{
		Input:      cmp.Or(now.Input, u.Input),
		CacheWrite: cmp.Or(now.CacheWrite, u.CacheWrite),
		CacheRead:  cmp.Or(now.CacheRead, u.CacheRead),
		Output:     cmp.Or(now.Output, u.Output),
	}
}

func (r *reader) finish(reason string) error {
	switch reason {
	case model.StopMaxTokens, model.StopWindow, model.StopRefusal:
		r.answer.Stop = reason
	case "schema_enforcement_failed", "server_timeout":
		return model.Errorf(model.ServerError, "the server gave up on the answer (%s)", reason)
	default:
		r.answer.Stop = model.StopEnd
	}
	return nil
}
