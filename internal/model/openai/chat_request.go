package openai

import (
	"context"
	"net/http"
	"slices"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

// NewChat returns the way to send Chat Completions requests to target.
func NewChat(client *http.Client, target *model.Target) model.Send {
	var memo wire.Memo
	return func(ctx context.Context, req *model.Request, l model.Listener) (*model.Message, error) {
		res, err := wire.Do(ctx, client, target, "/chat/completions", chatBody(target, &memo, req))
		if err != nil {
			return nil, err
		}
		r := chatReader{answer: wire.NewAnswer(target, model.Chat, req, l), progress: l.Progress}
		err = r.read(res, req.Unstreamed || wire.IsJSON(res))
		return r.answer.Message(), err
	}
}

func chatBody(target *model.Target, memo *wire.Memo, req *model.Request) []byte {
	fields := wire.Object{"model": target.ID, "stream": !req.Unstreamed}
	if !req.Unstreamed {
		fields["stream_options"] = wire.Object{"include_usage": true}
	}
	if len(req.Tools) > 0 {
		fields["tools"] = wire.Functions(req.Tools)
	}
	limitField := "max_tokens"
	if IsOwnModel(target.ID) {
		limitField = "max_completion_tokens"
		if req.CacheKey != "" {
			fields["prompt_cache_key"] = req.CacheKey
		}
	}
	if req.MaxTokens > 0 {
		fields[limitField] = req.MaxTokens
	}
	if level := effort(target.Info, req); level != "" && target.Provider.EffortObject {
		fields["reasoning"] = wire.Object{"effort": level}
	} else if level != "" {
		fields["reasoning_effort"] = level
	}
	var system []byte
	if req.System != "" {
		system = codec.Encode(wire.Object{"role": "system", "content": req.System}) // many templates refuse "developer"
	}
	messages := memo.Encode(req.Messages, func(i int) []byte {
		m := req.Messages[i]
		if m.Role == model.Assistant {
			return codec.Encode(chatAnswer(target, m))
		}
		return wire.Items(chatUserTurn(wire.Fit(m.Content, target.Info)))
	})
	if target.Info.CacheMarks && !req.NoCache {
		messages = wire.Marked(messages, req.Messages, func(i int) []byte {
			turn := chatUserTurn(wire.Fit(req.Messages[i].Content, target.Info))
			mark(turn[len(turn)-1], wire.CacheMark(req))
			return wire.Items(turn)
		})
	}
	return memo.Body(fields, target.Info, "messages", append([][]byte{system}, messages...))
}

// mark puts a cache mark on a message's last part.
func mark(message, cacheMark wire.Object) {
	parts, ok := message["content"].([]wire.Object)
	if !ok {
		parts = []wire.Object{{"type": "text", "text": message["content"]}}
	}
	parts[len(parts)-1]["cache_control"] = cacheMark
	message["content"] = parts
}

func chatUserTurn(content model.Content) []wire.Object {
	results, rest := wire.Split(content)
	var messages []wire.Object
	for _, r := range results {
		messages = append(messages, wire.Object{"role": "tool", "tool_call_id": callID(r.ToolUseID), "content": r.Text})
	}
	if len(rest) == 0 {
		return messages
	}
	if !slices.ContainsFunc(rest, model.Block.IsMedia) {
		return append(messages, wire.Object{"role": "user", "content": rest.Text()})
	}
	parts := make([]wire.Object, len(rest))
	for i, b := range rest {
		switch b.Type {
		case model.TypeImage:
			parts[i] = wire.Object{"type": "image_url", "image_url": wire.Object{"url": dataURL(b.Source)}}
		case model.TypeDocument:
			parts[i] = wire.Object{"type": "file", "file": wire.Object{"filename": "document.pdf", "file_data": dataURL(b.Source)}}
		default:
			parts[i] = wire.Object{"type": "text", "text": b.Text}
		}
	}
	return append(messages, wire.Object{"role": "user", "content": parts})
}

// chatReasoning is the Native part of a thinking block.
type chatReasoning struct {
	Field   string        `json:"field,omitempty"` // the name that the text came under
	Details []wire.Object `json:"details,omitempty"`
}

func chatAnswer(target *model.Target, m *model.Message) wire.Object {
	own, echo := m.Origin == wire.Origin(target, model.Chat), target.Provider.EchoReasoning
	message := wire.Object{"role": "assistant", "content": m.Content.Text()}
	if echo == "always" {
		message["reasoning_content"] = ""
	}
	var calls []wire.Object
	for _, b := range m.Content {
		var native chatReasoning
		switch {
		case b.Type == model.TypeToolUse:
			call := wire.Object{"id": callID(b.ID), "type": "function", "function": wire.Object{"name": b.Name, "arguments": string(b.Input)}}
			if own && b.Native != nil {
				call["extra_content"] = b.Native
			} else if !own && target.Provider.ForeignCall != nil {
				call["extra_content"] = target.Provider.ForeignCall
			}
			calls = append(calls, call)
		case b.Type != model.TypeThinking || !own || echo == "never" || codec.Decode(b.Native, &native) != nil:
		case len(native.Details) > 0:
			message["reasoning_details"] = native.Details
		case native.Field != "":
			message[native.Field] = b.Thinking
		}
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return message
}
