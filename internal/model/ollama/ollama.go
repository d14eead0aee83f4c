// Package ollama speaks Ollama's own protocol. Only there can a client set the
// context window; on its OpenAI route, Ollama cuts a long prompt in silence.
package ollama

import (
	"bufio"
	"bytes"
	"context"
	"net/http"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

// New returns the way to send requests to target.
func New(client *http.Client, target *model.Target) model.Send {
	var memo wire.Memo
	return func(ctx context.Context, req *model.Request, l model.Listener) (*model.Message, error) {
		res, err := wire.Do(ctx, client, target, "/api/chat", body(target, &memo, req))
		if err != nil {
			return nil, err
		}
		defer wire.Close(res)
		answer := wire.NewAnswer(target, model.Ollama, req, l)
		err = read(bufio.NewReader(res.Body), answer, l.Progress)
		return answer.Message(), err
	}
}

func body(target *model.Target, memo *wire.Memo, req *model.Request) []byte {
	options := wire.Object{"num_ctx": target.Info.Context}
	if req.MaxTokens > 0 {
		options["num_predict"] = req.MaxTokens
	}
	fields := wire.Object{"model": target.ID, "stream": !req.Unstreamed, "options": options, "truncate": false, "shift": false}
	if target.Info.Thinking != "" {
		fields["think"] = !req.NoThinking
		if req.Effort != "" && !req.NoThinking {
			fields["think"] = req.Effort
		}
	}
	if len(req.Tools) > 0 {
		fields["tools"] = wire.Functions(req.Tools)
	}
	var system []byte
	if req.System != "" {
		system = codec.Encode(wire.Object{"role": "system", "content": req.System})
	}
	messages := memo.Encode(req.Messages, func(i int) []byte {
		m := req.Messages[i]
		if m.Role == model.Assistant {
			return codec.Encode(assistantTurn(m, m.Origin == wire.Origin(target, model.Ollama)))
		}
		return wire.Items(userTurn(wire.Fit(m.Content, target.Info), req.Messages[max(i-1, 0)].Content))
	})
	return memo.Body(fields, target.Info, "messages", append([][]byte{system}, messages...))
}

func assistantTurn(m *model.Message, own bool) wire.Object {
	message := wire.Object{"role": "assistant", "content": m.Content.Text()}
	var calls []wire.Object
	for _, b := range m.Content {
		if b.Type == model.TypeToolUse {
			calls = append(calls, wire.Object{"id": b.ID, "function": wire.Object{"name": b.Name, "arguments": b.Input}})
			message["tool_calls"] = calls
		} else if b.Type == model.TypeThinking && own {
			message["thinking"] = b.Thinking
		}
	}
	return message
}

// userTurn needs the answer before it, since Ollama names the tool in a result.
func userTurn(content, answer model.Content) []wire.Object {
	names := map[string]string{}
	for _, call := range answer.Calls() {
		names[call.ID] = call.Name
	}
	results, rest := wire.Split(content)
	var messages []wire.Object
	for _, r := range results {
		messages = append(messages, wire.Object{"role": "tool", "tool_call_id": r.ToolUseID, "tool_name": names[r.ToolUseID], "content": r.Text})
	}
	if len(rest) == 0 {
		return messages
	}
	message := wire.Object{"role": "user", "content": rest.Text()}
	var images []string
	for _, b := range rest {
		if b.Type == model.TypeImage {
			images = append(images, b.Source.Data)
			message["images"] = images
		}
	}
	return append(messages, message)
}

// A line is one JSON object of the answer; an unstreamed answer has just one.
type line struct {
	Message struct {
		Content   string `json:"content"`
		Thinking  string `json:"thinking"`
		ToolCalls []struct {
			ID       string `json:"id"`
			Function struct {
				Name      string    `json:"name"`
				Arguments codec.Raw `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"message"`
	Done       bool      `json:"done"`
	DoneReason string    `json:"done_reason"`
	Prompt     int       `json:"prompt_eval_count"`
	Output     int       `json:"eval_count"`
	Error      codec.Raw `json:"error"`
}

func read(body *bufio.Reader, answer *wire.Answer, progress func()) error {
	for {
		data, err := body.ReadBytes('\n')
		if len(bytes.TrimSpace(data)) == 0 {
			if err != nil {
				return wire.Incomplete(err)
			}
			continue
		}
		var l line
		if err := wire.Decode(data, &l); err != nil {
			return err
		}
		if wire.Present(l.Error) {
			return wire.Failure(0, data)
		}
		if l.addTo(answer) {
			progress()
		}
		if l.Done {
			answer.Usage, answer.Stop = model.Usage{Input: l.Prompt, Output: l.Output}, model.StopEnd
			if l.DoneReason == "length" {
				answer.Stop = model.StopMaxTokens
			}
			return nil
		}
	}
}

// addTo reports whether the line had anything to add.
func (l *line) addTo(answer *wire.Answer) bool {
	m := &l.Message
	if m.Thinking != "" {
		answer.Add(answer.Only(model.TypeThinking), m.Thinking)
	}
	if m.Content != "" {
		answer.Add(answer.Only(model.TypeText), m.Content)
	}
	for _, call := range m.ToolCalls {
		p := answer.Open(model.Block{Type: model.TypeToolUse, ID: call.ID, Name: call.Function.Name})
		p.Body = call.Function.Arguments
		answer.Ready(p)
	}
	return m.Thinking != "" || m.Content != "" || len(m.ToolCalls) > 0
}
