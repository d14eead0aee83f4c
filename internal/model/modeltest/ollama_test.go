package modeltest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOllamaRules(t *testing.T) {
	long := history(strings.Replace(hi, "hi", strings.Repeat("word ", 4000), 1))
	judge(t, Ollama, []verdict{
		{"unknown field", `"colour":1`, accepted},
		{"model not pulled", `"model":"other"`, `{"error":"model 'other' not found"}`},
		{"content in blocks", history(from(user, text("hi"))), "cannot unmarshal array"},
		{"arguments as text", history(hi, with(hello, `"tool_calls":[{"function":{"name":"read","arguments":"{}"}}]`)), "cannot unmarshal string"},
		{"image as a URL", history(with(hi, `"images":["data:image/png;base64,AAAA"]`)), "illegal base64"},
		{"unknown effort", `"think":"xhigh"`, "invalid think value"},
		{"overflow", long + `,"truncate":false`, "exceeds the available context size (4096 tokens)"},
		{"larger window", long + `,"truncate":false,"options":{"num_ctx":8192}`, accepted},
	}, Models("local:latest"))
}

func TestOllamaCutsInSilence(t *testing.T) {
	server := start(t, saying(Reply{Text: "ok"}))
	answer := parse(t, ask(t, server, Ollama, history(numbered(1000, hi+","+hello), hi)))
	if counted, cut := answer.number("prompt_eval_count"), server.Requests()[0].Cut; counted == 0 || counted > defaultOllamaWindow || cut == 0 {
		t.Errorf("counted %d tokens and cut %d", counted, cut)
	}
}

func TestOllamaStreamsAnAnswerThatCanBeReplayed(t *testing.T) {
	call := Call{ID: "a", Name: "read", Input: `{"path":"x"}`}
	server := start(t, saying(Reply{Thinking: "Hm.", Text: "Reading.", Calls: []Call{call}}))
	messages, done := []string{hi}, false
	for line := range strings.Lines(ask(t, server, Ollama, `"stream":null`)) {
		chunk := parse(t, line)
		messages, done = append(messages, string(encode(chunk.get("message").value))), chunk.is("done", true)
	}
	if !done {
		t.Error("the stream did not end as done")
	}
	ask(t, server, Ollama, history(append(messages, `{"role":"tool","tool_call_id":"a","content":"x","images":["AAAA"]}`)...))
	want := []Turn{
		{Role: user, Text: "hi"},
		{Role: assistant, Text: "Reading.", Thinking: []string{"Hm."}, Calls: []Call{call}},
		{Role: user, Results: []Result{{CallID: "a", Text: "x"}}, Images: 1},
	}
	if diff := cmp.Diff(want, server.Requests()[1].Turns); diff != "" {
		t.Errorf("turns (-want +got):\n%s", diff)
	}
}
