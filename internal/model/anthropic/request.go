// Package anthropic speaks the Anthropic Messages API.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

// minBudget is the smallest thinking budget that the API takes.
const minBudget = 1024

// New returns the way to send requests to target.
func New(httpClient *http.Client, target *model.Target) model.Send {
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(), // goppi has chosen the credential
		option.WithHTTPClient(httpClient),
		option.WithBaseURL(target.Provider.BaseURL),
		option.WithMaxRetries(0),
	}
	// Not sdk.NewClient, which sets up some hundred services that goppi never calls.
	client := &sdk.Client{Options: options}
	var memo wire.Memo
	return func(ctx context.Context, req *model.Request, l model.Listener) (*model.Message, error) {
		var headers []option.RequestOption
		for name := range target.Header {
			headers = append(headers, option.WithHeader(name, target.Header.Get(name)))
		}
		var res *http.Response
		err := client.Post(ctx, "v1/messages", body(target, &memo, req), &res, headers...)
		if res, err = wire.Check(res, err); err != nil {
			return nil, err
		}
		r := reader{answer: wire.NewAnswer(target, model.Messages, req, l), progress: l.Progress}
		if req.Unstreamed || wire.IsJSON(res) {
			err = r.whole(res)
		} else {
			err = wire.ReadEvents(res, r.event)
		}
		return r.answer.Message(), err
	}
}

func body(target *model.Target, memo *wire.Memo, req *model.Request) []byte {
	fields := wire.Object{"model": target.ID, "max_tokens": req.MaxTokens, "stream": !req.Unstreamed}
	if thinking := thinking(target.Info, req); thinking != nil {
		fields["thinking"] = thinking
	}
	if req.Effort != "" {
		fields["output_config"] = wire.Object{"effort": req.Effort}
	}
	if len(req.Tools) > 0 {
		tools := slices.Clone(req.Tools)
		for i := range tools {
			tools[i].Deferred = tools[i].Deferred && target.Info.ToolSearch
		}
		fields["tools"] = tools
	}
	system := wire.Object{"type": "text", "text": req.System}
	messages := memo.Encode(req.Messages, func(i int) []byte { return encode(target, req.Messages[i]) })
	if !req.NoCache {
		mark, plain := wire.CacheMark(req), messages
		system["cache_control"] = mark
		messages = wire.Marked(plain, req.Messages, func(i int) []byte {
			const end = `}]}` // of the last block, the content and the message
			return slices.Concat(plain[i][:len(plain[i])-len(end)], []byte(`,"cache_control":`), codec.Encode(mark), []byte(end))
		})
	}
	if req.System != "" {
		fields["system"] = []wire.Object{system}
	}
	return memo.Body(fields, target.Info, "messages", messages)
}

func thinking(info model.Info, req *model.Request) wire.Object {
	highest := req.Effort == "xhigh" || req.Effort == "max" // these need thinking
	switch {
	case req.NoThinking && info.ThinkingOff != "" && !highest:
		return wire.Object{"type": info.ThinkingOff}
	case info.Thinking == "adaptive":
		// Without summaries a long think is silent, and looks like a stalled stream.
		return wire.Object{"type": "adaptive", "display": "summarized"}
	case info.Thinking == "budget" && !req.NoThinking && req.MaxTokens > minBudget:
		budget := min(cmp.Or(req.ThinkingBudget, req.MaxTokens/2), req.MaxTokens-1)
		return wire.Object{"type": "enabled", "budget_tokens": max(budget, minBudget)}
	}
	return nil
}

func encode(target *model.Target, m *model.Message) []byte {
	content := wire.Fit(m.Content, target.Info)
	if m.Origin != wire.Origin(target, model.Messages) {
		content = slices.DeleteFunc(content, model.Block.IsThinking)
	}
	if len(content) == 0 {
		return nil
	}
	return codec.Encode(model.Message{Role: m.Role, Content: content.Plain()})
}
