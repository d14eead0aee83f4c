package openai

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

// minOutput is the smallest output limit that Responses takes.
const minOutput = 16

// NewResponses returns the way to send Responses requests to target. Nothing
// is stored at the server: each request carries the whole conversation.
func NewResponses(client *http.Client, target *model.Target) model.Send {
	var memo wire.Memo
	return func(ctx context.Context, req *model.Request, l model.Listener) (*model.Message, error) {
		res, err := wire.Do(ctx, client, target, "/responses", responsesBody(target, &memo, req))
		if err != nil {
			return nil, err
		}
		r := responsesReader{answer: wire.NewAnswer(target, model.Responses, req, l), progress: l.Progress}
		if req.Unstreamed || wire.IsJSON(res) {
			err = r.whole(res)
		} else {
			err = wire.ReadEvents(res, r.event)
		}
		return r.answer.Message(), err
	}
}

func responsesBody(target *model.Target, memo *wire.Memo, req *model.Request) []byte {
	fields := wire.Object{"model": target.ID, "stream": !req.Unstreamed, "store": false}
	if req.System != "" {
		fields["instructions"] = req.System
	}
	if req.CacheKey != "" {
		fields["prompt_cache_key"] = req.CacheKey
	}
	if req.MaxTokens > 0 {
		fields["max_output_tokens"] = max(req.MaxTokens, minOutput)
	}
	fields["include"] = []string{"reasoning.encrypted_content"}
	reasoning := wire.Object{}
	if level := effort(target.Info, req); level != "" {
		reasoning["effort"] = level
	}
	if target.Info.Thinking != "" {
		reasoning["summary"] = "auto"
	}
	if len(reasoning) > 0 {
		fields["reasoning"] = reasoning
	}
	var tools []wire.Object
	for _, t := range req.Tools {
		// Strict is the default here, and would make every optional input required.
		tools = append(tools, wire.Object{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Schema, "strict": false})
	}
	if len(tools) > 0 {
		fields["tools"] = tools
	}
	return memo.Body(fields, target.Info, "input", memo.Encode(req.Messages, func(i int) []byte {
		m := req.Messages[i]
		if m.Role == model.Assistant {
			return wire.Items(outputItems(m, m.Origin == wire.Origin(target, model.Responses)))
		}
		return wire.Items(inputItems(wire.Fit(m.Content, target.Info)))
	}))
}

func inputItems(content model.Content) []wire.Object {
	results, rest := wire.Split(content)
	var items, parts []wire.Object
	for _, r := range results {
		items = append(items, wire.Object{"type": "function_call_output", "call_id": callID(r.ToolUseID), "output": r.Text})
	}
	for _, b := range rest {
		switch b.Type {
		case model.TypeImage:
			parts = append(parts, wire.Object{"type": "input_image", "image_url": dataURL(b.Source), "detail": "auto"})
		case model.TypeDocument:
			parts = append(parts, wire.Object{"type": "input_file", "filename": "document.pdf", "file_data": dataURL(b.Source)})
		default:
			parts = append(parts, wire.Object{"type": "input_text", "text": b.Text})
		}
	}
	if len(parts) > 0 {
		items = append(items, wire.Object{"type": "message", "role": "user", "content": parts})
	}
	return items
}

// itemLabels is the Native part of a text or a call. A thinking block's is its
// whole item.
type itemLabels struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

func outputItems(m *model.Message, own bool) []wire.Object {
	// An item's id ties it to the reasoning before it, so ids go back only if
	// all the reasoning can.
	intact := own && !slices.ContainsFunc(m.Content, func(b model.Block) bool { return b.IsThinking() && b.Native == nil })
	var items []wire.Object
	for _, b := range m.Content {
		var labels itemLabels
		_ = codec.Decode(b.Native, &labels) // another protocol's blocks have none
		var item wire.Object
		switch b.Type {
		case model.TypeText:
			part := wire.Object{"type": "output_text", "text": b.Text, "annotations": []any{}}
			item = wire.Object{"type": "message", "role": "assistant", "content": []wire.Object{part}}
			if labels.Phase != "" {
				item["phase"] = labels.Phase
			}
		case model.TypeToolUse:
			item = wire.Object{"type": "function_call", "call_id": callID(b.ID), "name": b.Name, "arguments": string(b.Input)}
			if !strings.HasPrefix(labels.ID, "fc") {
				labels.ID = ""
			}
		default:
			if !intact || codec.Decode(b.Native, &item) != nil {
				continue
			}
		}
		if intact && labels.ID != "" && len(labels.ID) <= 64 {
			item["id"] = labels.ID
		}
		items = append(items, item)
	}
	return items
}
