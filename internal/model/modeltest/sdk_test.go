package modeltest

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	api "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
)

const testKey = "not-a-secret"

// An sdkStep sends the conversation so far, adds the answer and a result for
// each of its calls, and returns the answer's text and usage.
type sdkStep func(ctx context.Context) (string, Usage, error)

// instructions is long enough to be cached.
func instructions() string { return strings.Repeat("Be brief. ", 500) }

func TestOfficialSDKsHoldAToolConversation(t *testing.T) {
	for _, sdk := range []struct {
		protocol Protocol
		begin    func(url string, streamed bool) sdkStep
		thinking []string
	}{
		{Messages, beginMessages, []string{"Two files."}},
		{Responses, beginResponses, []string{"Two files."}},
		{Chat, beginChat, nil},
	} {
		for mode, streamed := range map[string]bool{"streamed": true, "whole": false} {
			t.Run(string(sdk.protocol)+"/"+mode, func(t *testing.T) {
				hideCredentials(t)
				calls := []Call{{Name: "read", Input: `{"path":"고삐.go"}`}, {Name: "read", Input: `{}`}}
				server := start(t, Replies(
					Reply{Thinking: "Two files.", Text: "Reading 고삐.", Calls: calls, DeltaSize: 3},
					Reply{Thinking: "Enough.", Text: "Done.", Bytewise: true},
				), Key(testKey))

				step := sdk.begin(server.URL, streamed)
				for i, want := range []string{"Reading 고삐.", "Done."} {
					text, usage, err := step(t.Context())
					if err != nil || text != want {
						t.Fatalf("step %d = %q, %v; want %q", i, text, err, want)
					}
					if counted := server.Requests()[i].Usage; usage != counted {
						t.Errorf("step %d: the SDK read usage %+v, the server counted %+v", i, usage, counted)
					}
				}

				before, after := server.Requests()[0], server.Requests()[1]
				want := []Turn{
					{Role: user, Text: "Read them."},
					{Role: assistant, Text: "Reading 고삐.", Thinking: sdk.thinking, Calls: calls},
					{Role: user, Results: []Result{{Text: "contents"}, {Text: "contents"}}},
				}
				if diff := cmp.Diff(want, after.Turns, cmpopts.IgnoreFields(Call{}, "ID"), cmpopts.IgnoreFields(Result{}, "CallID")); diff != "" {
					t.Errorf("turns (-want +got):\n%s", diff)
				}
				if after.System != instructions() || after.Tools[0].Name != "read" || after.Stream != streamed || after.Step() != 1 {
					t.Errorf("request = %+v", after)
				}
				if err := after.Extends(before); err != nil {
					t.Error(err)
				}
				if written := before.Usage.CacheWrite; written == 0 || after.Usage.CacheRead != written {
					t.Errorf("wrote %d tokens to the cache, then read %d", written, after.Usage.CacheRead)
				}
			})
		}
	}
}

// hideCredentials keeps the SDKs from finding those of whoever runs the tests.
func hideCredentials(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "OPENAI_") {
			t.Setenv(name, "") // restores it afterwards
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
}

func beginMessages(url string, streamed bool) sdkStep {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(url), anthropicoption.WithAPIKey(testKey))
	params := anthropic.MessageNewParams{
		Model:        "claude-sonnet-5-6",
		MaxTokens:    1000,
		CacheControl: anthropic.NewCacheControlEphemeralParam(),
		Thinking:     anthropic.ThinkingConfigParamUnion{OfAdaptive: &anthropic.ThinkingConfigAdaptiveParam{Display: "summarized"}},
		System:       []anthropic.TextBlockParam{{Text: instructions()}},
		Tools:        []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: object{}}, "read")},
		Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Read them."))},
	}
	send := func(ctx context.Context) (*anthropic.Message, error) {
		if !streamed {
			return client.Messages.New(ctx, params)
		}
		message, events := &anthropic.Message{}, client.Messages.NewStreaming(ctx, params)
		for events.Next() {
			if err := message.Accumulate(events.Current()); err != nil {
				return nil, err
			}
		}
		return message, events.Err()
	}
	return func(ctx context.Context) (string, Usage, error) {
		message, err := send(ctx)
		if err != nil {
			return "", Usage{}, err
		}
		text, results := "", []anthropic.ContentBlockParamUnion{}
		for _, block := range message.Content {
			text += block.Text
			if block.Type == "tool_use" {
				results = append(results, anthropic.NewToolResultBlock(block.ID, "contents", false))
			}
		}
		params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
		u := message.Usage
		return text, Usage{int(u.InputTokens), int(u.CacheCreationInputTokens), int(u.CacheReadInputTokens), int(u.OutputTokens)}, nil
	}
}

func openAIClient(url string) openai.Client {
	return openai.NewClient(openaioption.WithBaseURL(url+"/v1"), openaioption.WithAPIKey(testKey))
}

func openAIUsage(prompt, written, read, output int64) Usage {
	return Usage{int(prompt - written - read), int(written), int(read), int(output)}
}

func beginResponses(url string, streamed bool) sdkStep {
	client := openAIClient(url)
	history := api.ResponseInputParam{api.ResponseInputItemParamOfMessage("Read them.", "user")}
	send := func(ctx context.Context) (*api.Response, error) {
		params := api.ResponseNewParams{
			Model:        "gpt-6.2-sol",
			Store:        openai.Bool(false),
			Instructions: openai.String(instructions()),
			Reasoning:    shared.ReasoningParam{Effort: "low", Summary: "auto"},
			Tools:        []api.ToolUnionParam{api.ToolParamOfFunction("read", object{"type": "object"}, false)},
			Input:        api.ResponseNewParamsInputUnion{OfInputItemList: history},
		}
		if !streamed {
			return client.Responses.New(ctx, params)
		}
		response, events := &api.Response{}, client.Responses.NewStreaming(ctx, params)
		for events.Next() {
			switch event := events.Current(); event.Type {
			case "response.output_item.done":
				response.Output = append(response.Output, event.Item)
			case "response.completed":
				response.Usage = event.Response.Usage
			}
		}
		return response, events.Err()
	}
	return func(ctx context.Context) (string, Usage, error) {
		response, err := send(ctx)
		if err != nil {
			return "", Usage{}, err
		}
		var results api.ResponseInputParam
		for _, item := range response.Output {
			switch item.Type {
			case "reasoning":
				history = append(history, api.ResponseInputItemUnionParam{OfReasoning: new(item.AsReasoning().ToParam())})
			case "message":
				history = append(history, api.ResponseInputItemUnionParam{OfOutputMessage: new(item.AsMessage().ToParam())})
			case "function_call":
				history = append(history, api.ResponseInputItemUnionParam{OfFunctionCall: new(item.AsFunctionCall().ToParam())})
				result := api.ResponseInputItemParamOfFunctionCallOutput("contents")
				result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
				results = append(results, result)
			}
		}
		history = append(history, results...)
		u := response.Usage
		return response.OutputText(), openAIUsage(u.InputTokens, u.InputTokensDetails.CacheWriteTokens, u.InputTokensDetails.CachedTokens, u.OutputTokens), nil
	}
}

func beginChat(url string, streamed bool) sdkStep {
	client := openAIClient(url)
	params := openai.ChatCompletionNewParams{
		Model:           "gpt-6-luna",
		ReasoningEffort: "none",
		Tools:           []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{Name: "read"})},
		Messages:        []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(instructions()), openai.UserMessage("Read them.")},
	}
	send := func(ctx context.Context) (*openai.ChatCompletion, error) {
		if !streamed {
			return client.Chat.Completions.New(ctx, params)
		}
		params.StreamOptions.IncludeUsage = openai.Bool(true)
		whole, chunks := &openai.ChatCompletionAccumulator{}, client.Chat.Completions.NewStreaming(ctx, params)
		for chunks.Next() {
			whole.AddChunk(chunks.Current())
			whole.Usage = chunks.Current().Usage // the accumulator loses cache writes
		}
		return &whole.ChatCompletion, chunks.Err()
	}
	return func(ctx context.Context) (string, Usage, error) {
		completion, err := send(ctx)
		if err != nil {
			return "", Usage{}, err
		}
		message := completion.Choices[0].Message
		params.Messages = append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			params.Messages = append(params.Messages, openai.ToolMessage("contents", call.ID))
		}
		u := completion.Usage
		return message.Content, openAIUsage(u.PromptTokens, u.PromptTokensDetails.CacheWriteTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens), nil
	}
}
