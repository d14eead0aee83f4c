package modeltest

import (
	"strings"
	"testing"
)

func TestResponsesRules(t *testing.T) {
	reply := Reply{Thinking: "Hm.", Text: "Reading.", Calls: []Call{{ID: "a", Name: "read"}}}
	items := parse(t, ask(t, start(t, saying(reply)), Responses, "")).get("output").items()
	reasoning, message, call := string(encode(items[0].value)), string(encode(items[1].value)), string(encode(items[2].value))
	if phase := items[1].text("phase"); phase != "commentary" {
		t.Errorf("phase = %q", phase)
	}
	const output = `{"type":"function_call_output","call_id":"a","output":"x"}`
	const bareCall = `{"type":"function_call","call_id":"a","name":"read","arguments":"{}"}`
	input := func(items ...string) string { return `"input":` + list(append([]string{hi}, items...)...) }
	picture := func(data string) string {
		return input(bareCall, strings.Replace(output, `"x"`, `[{"type":"input_image","image_url":"data:image/png;base64,`+data+`"}]`, 1))
	}
	judge(t, Responses, []verdict{
		{"input as text", `"input":"hi"`, accepted},
		{"whole replay", input(reasoning, message, call, output), accepted},
		{"call without ids", input(bareCall, output), accepted},
		{"call without its reasoning", input(call, output), "without its required 'reasoning' item"},
		{"message without its reasoning", input(message, hi), "without its required 'reasoning' item"},
		{"reasoning alone", input(reasoning, hi), "required following item"},
		{"reasoning twice", input(reasoning, reasoning, message), "Duplicate item"},
		{"reasoning without content", input(`{"type":"reasoning","id":"rs_1","summary":[]}`, message), "'rs_1' not found"},
		{"reasoning without summary", input(`{"type":"reasoning","id":"rs_1"}`, message), "Missing required parameter: 'input[1].summary'"},
		{"another model's reasoning", input(reasoning, message, hi) + `,"model":"gpt-6-luna"`, "invalid_encrypted_content"},
		{"long item id", input(with(bareCall, `"id":"fc`+strings.Repeat("x", 63)+`"`), output), "string too long"},
		{"foreign item id", input(with(bareCall, `"id":"toolu_1"`), output), "begins with 'fc'"},
		{"unanswered call", input(bareCall, hi), "No tool output found for function call a"},
		{"orphan output", input(output), "No tool call found"},
		{"input text from the assistant", input(from(assistant, `{"type":"input_text","text":"x"}`)), "Invalid value: 'input_text'"},
		{"image in an output", picture(pngData(t, 1)), accepted},
		{"broken image", picture("AAAA"), "unsupported image"},
		{"small output limit", `"max_output_tokens":15`, "Expected a value >= 16"},
		{"large output limit", `"max_output_tokens":128001`, "too large"},
		{"long cache key", `"prompt_cache_key":"` + strings.Repeat("k", 65) + `"`, "maximum length 64"},
		{"stored response", `"previous_response_id":"resp_1"`, "not found"},
		{"unknown field", `"max_tokens":100`, "Unknown parameter: 'max_tokens'"},
		{"unknown field in an item", input(with(hi, `"name":"x"`)), "Unknown parameter: 'input[1].name'"},
		{"tool in Chat's shape", tools(`{"type":"function","function":{"name":"read"}}`), "'tools[0].name'"},
		{"no reasoning on Sol", `"reasoning":{"effort":"none"}`, "'none' is not supported"},
		{"sampling while reasoning", `"temperature":1`, "'temperature' is not supported"},
		{"sampling without reasoning", `"model":"gpt-6-luna","reasoning":{"effort":"none"},"temperature":1`, accepted},
	})
}

func TestChatRules(t *testing.T) {
	const (
		call     = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}]}`
		output   = `{"role":"tool","tool_call_id":"a","content":"x"}`
		offered  = `"tools":[{"type":"function","function":{"name":"read"}}],`
		gpt      = `"model":"gpt-6-luna",`
		gemini   = `"model":"gemini-3-pro",`
		deepseek = `"model":"deepseek-flash",`
	)
	round := history(hi, call, output)
	answer := parse(t, ask(t, start(t, saying(Reply{Calls: []Call{{ID: "a", Name: "read"}}})), Chat, gemini+history(hi)))
	signed := string(encode(answer.get("choices").items()[0].get("message").value))
	judge(t, Chat, []verdict{
		{"round", round, accepted},
		{"unanswered call", history(hi, call, hi), "did not have response messages: a"},
		{"final call", history(hi, call), "did not have response messages: a"},
		{"orphan result", history(hi, output), "must be a response to a preceding message"},
		{"long id", strings.ReplaceAll(round, `"a"`, `"`+strings.Repeat("a", 41)+`"`), "maximum length 40"},
		{"empty assistant message", history(hi, `{"role":"assistant","content":""}`, hi), "content or tool_calls must be set"},
		{"empty call list", history(hi, with(hello, `"tool_calls":[]`), hi), "empty array"},
		{"invalid arguments", strings.Replace(round, `"{}"`, `"{"`, 1), "as JSON"},
		{"image in a result", strings.Replace(round, `"x"`, `[{"type":"image_url","image_url":{"url":"x"}}]`, 1), "only allowed for messages with role 'user'"},
		{"developer role", history(from("developer", text("x")), hi), "Invalid value: 'developer'"},
		{"stream options without a stream", `"stream_options":{}`, "only allowed when"},
		{"unknown field", `"max_tokens":100,"top_k":1`, accepted},
		{"unknown field at OpenAI", gpt + `"top_k":1`, "Unknown parameter"},
		{"max_tokens at OpenAI", gpt + `"max_tokens":100`, "Use 'max_completion_tokens'"},
		{"tools while reasoning", gpt + offered + round, "use /v1/responses"},
		{"DeepSeek without reasoning", deepseek + offered + round, "must be passed back"},
		{"DeepSeek with reasoning", deepseek + offered + history(hi, with(call, `"reasoning_content":""`), output), accepted},
		{"DeepSeek without tools", deepseek + history(hi, hello, hi), accepted},
		{"Gemini with its signature", gemini + history(hi, signed, output), accepted},
		{"Gemini without it", gemini + round, `[{"error":{"code":null,"message":"Function call is missing a thought_signature`},
		{"Gemini after another model", gemini + history(hi, call, output, hi), accepted},
	})
}

func TestChatStreamQuirks(t *testing.T) {
	server := start(t, saying(Reply{Thinking: "Hm.", Calls: []Call{{Name: "read"}}}))
	for _, test := range []struct{ changes, has, lacks string }{
		{`"model":"local"`, `"reasoning_content":"Hm."`, `"usage"`},
		{`"model":"deepseek-flash","stream_options":{"include_usage":true}`, `"prompt_cache_hit_tokens"`, `"finish_reason":"stop"`},
		{`"model":"gemini-3-pro"`, `"finish_reason":"stop"`, `"index":0,"type":"function"`},
		{`"model":"gpt-6-luna"`, `"index":0,"type":"function"`, `"reasoning_content"`},
	} {
		if body := ask(t, server, Chat, `"stream":true,`+test.changes); !strings.Contains(body, test.has) || strings.Contains(body, test.lacks) {
			t.Errorf("with %s, want %s and no %s in\n%s", test.changes, test.has, test.lacks, body)
		}
	}
}
