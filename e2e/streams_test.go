package e2e

import (
	"net/http"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

func TestTextSurvivesAStreamCutAtEveryByte(t *testing.T) {
	const text = "고삐를 잡다、手綱を引く 😀 \"q\" \\"
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		w := replying(t,
			mt.Reply{Thinking: text, Calls: []mt.Call{write("f", text)}, Bytewise: true, DeltaSize: 3},
			mt.Reply{Text: text, Bytewise: true, DeltaSize: 1},
		)
		equal(t, w.work("--model", model).stdout, text+"\n")
		equal(t, w.read("f"), text)
	})
}

func TestABrokenAnswerRunsNothingAndIsAskedForAgain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		broken := func(how mt.Break) mt.Reply {
			return mt.Reply{Text: "half", Calls: []mt.Call{read("a"), bash("touch ran")}, Break: how}
		}
		w := replying(t, broken(mt.Hangup), broken(mt.Stall), calls(write("a", "blind")), broken(mt.Overload), done)
		w.write("a", "unread")
		w.env["CLAUDE_STREAM_IDLE_TIMEOUT_MS"] = "1000"
		out := w.work("--model", model)
		equal(t, out.stdout, "done\n")
		want(t, out.stderr, "before it was complete", "sent nothing for 1s", "retry 2 of 10")
		var streamed []bool
		for _, r := range w.server.Requests() {
			streamed = append(streamed, r.Stream)
		}
		equal(t, streamed, []bool{true, true, false, true, true})
		equal(t, w.exists("ran"), false)
		equal(t, w.read("a"), "unread") // the read of a discarded answer does not count
		w.wantGrowth()
	})
}

func TestRetriesAreVisibleAndBounded(t *testing.T) {
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		w := replying(t, failure(429, "slow down"), failure(529, "busy"), done, failure(500, "a"), failure(500, "b"), failure(500, "c"))
		w.env["CLAUDE_CODE_MAX_RETRIES"] = "2"
		var attempts []int
		for _, m := range w.work("--model", model, "--output-format", "stream-json").messages() {
			if m.Subtype == "api_retry" {
				attempts = append(attempts, m.Attempt)
			}
		}
		equal(t, attempts, []int{1, 2})
		result := w.run("-p", "go", "--model", model, "--output-format", "json").wantCode(1).result()
		equal(t, []any{result.Subtype, result.IsError, result.Reason, result.APIStatus, result.Result}, []any{"success", true, "api_error", 500, "API Error: 500 c"})
	})
}

func TestWhatWillNotPassIsNotRetried(t *testing.T) {
	for name, e := range map[string]mt.Error{
		"bad request":    {Status: 400, Message: "nonsense"},
		"spend limit":    {Status: 429, Code: "enforced_spend_limit_reached", Message: "limit"},
		"quota":          {Status: 429, Type: "insufficient_quota", Message: "no credit"},
		"wait for hours": {Status: 429, Message: "later", Header: http.Header{"Retry-After": {"86400"}}},
		"told not to":    {Status: 500, Message: "never", Header: http.Header{"X-Should-Retry": {"false"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := replying(t, mt.Reply{Error: &e}, done)
			want(t, w.run("-p", "go").wantCode(1).stdout, e.Message)
			equal(t, len(w.server.Requests()), 1)
		})
	}
}

func TestFallbackModels(t *testing.T) {
	w := newWorld(t, func(r *mt.Request) mt.Reply {
		switch {
		case r.Step() == 0:
			return calls(bash("true"))
		case r.Model == "claude-opus-5-6":
			return failure(529, "busy")
		case r.Model == "claude-sonnet-5-6":
			return failure(404, "no such model")
		}
		return done
	})
	out := w.work("--fallback-model", "sonnet,gpt-6-luna", "--output-format", "json")
	want(t, out.stderr, "going on with claude-sonnet-5-6", "going on with openai/gpt-6-luna")
	equal(t, len(out.result().ModelUsage), 2)
	equal(t, len(w.server.Requests()), 6)
	want(t, w.run("-p", "go", "--fallback-model", "a,b,c,d").wantCode(1).stderr, "the limit is 3")
}

func (w *world) limits() []int {
	var limits []int
	for _, r := range w.server.Requests() {
		limits = append(limits, r.MaxTokens)
	}
	return limits
}

func TestACutOffAnswerIsRetriedWithAHigherLimit(t *testing.T) {
	cutOff := mt.Reply{Text: "half", Stop: "max_tokens"}
	for model, limits := range map[string][]int{
		"sonnet":         {32000, 64000, 128000},
		"gpt-6.2-sol":    {32000, 64000, 128000},
		"deepseek-flash": {32000, 64000, 128000, 256000},
		"openai/other":   {0, 8192, 16384, 32768},
	} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t, always(cutOff))
			want(t, w.run("-p", "go", "--model", model).wantCode(1).stdout, "half", "cut off")
			equal(t, w.limits(), limits)

			w.serve(mt.Replies(cutOff, done))
			equal(t, w.work("--model", model).stdout, "done\n")
		})
	}
}

func TestTheUsersOutputLimitHoldsAndACutCallDoesNotRun(t *testing.T) {
	for _, model := range []string{"sonnet", "gpt-6.2-sol", "deepseek-flash"} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t, always(mt.Reply{Calls: []mt.Call{{Name: "Write", Input: `{"file_path":"f","content":"hal`}}, Stop: "max_tokens"}))
			w.env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = "2000"
			w.run("-p", "go", "--model", model, "--dangerously-skip-permissions").wantCode(1)
			equal(t, w.limits(), []int{2000, 2000, 2000})
			want(t, w.results()[0].Text, "output limit")
			equal(t, w.exists("f"), false)
		})
	}
}

func TestARefusalRunsNoCall(t *testing.T) {
	w := replying(t, mt.Reply{Thinking: "No.", Calls: []mt.Call{bash("touch ran")}, Stop: "refusal"}, mt.Reply{Thinking: "Only this."}, done, done)
	want(t, w.run("-p", "go", "--dangerously-skip-permissions").wantCode(1).stdout, "declined")
	w.work("-c")
	w.work("-c") // nothing empty was stored
	equal(t, w.exists("ran"), false)
}

func TestQuirksOfChatServers(t *testing.T) {
	const a, b = `"{\"command\":\"echo a\"}"`, `"{\"command\":\"echo b\"}"`
	whole := func(labels, arguments string) string {
		return `{` + labels + `"function":{"name":"Bash","arguments":` + arguments + `}}`
	}
	piece := func(labels, arguments string) string {
		return `{` + labels + `"function":{"arguments":` + arguments + `}}`
	}
	const start, endA, endB = `"{\"command\":"`, `"\"echo a\"}"`, `"\"echo b\"}"`
	for name, fragments := range map[string][]string{
		"no index":         {whole(`"id":"x",`, start), piece(``, endA), whole(`"id":"y",`, b)},
		"index always 0":   {whole(`"index":0,"id":"x",`, a), whole(`"index":0,"id":"y",`, start), piece(`"index":0,`, endB)},
		"interleaved":      {whole(`"index":0,"id":"x",`, start), whole(`"index":1,"id":"y",`, start), piece(`"index":1,`, endB), piece(`"index":0,`, endA)},
		"no ids":           {whole(`"index":0,`, a), whole(`"index":1,`, b)},
		"nothing at all":   {whole(``, a), whole(``, b)},
		"one id for both":  {whole(`"index":0,"id":"x",`, a), whole(`"index":1,"id":"x",`, b)},
		"names repeated":   {whole(`"index":0,"id":"x",`, start), whole(`"index":0,"id":"x",`, endA), whole(`"index":1,"id":"y",`, b)},
		"placeholder":      {whole(`"index":0,"id":"x",`, `"{}"`), piece(`"index":0,`, a), whole(`"index":1,"id":"y",`, b)},
		"repeated whole":   {whole(`"index":0,"id":"x",`, start), piece(`"index":0,`, endA), whole(`"index":1,"id":"y",`, b), whole(`"index":0,"id":"x",`, a)},
		"object arguments": {whole(`"id":"functions.Bash:0",`, `{"command":"echo a"}`), whole(`"id":"`+strings.Repeat("y", 60)+`",`, b)},
	} {
		t.Run(name, func(t *testing.T) {
			stream := ": keep-alive\n\n"
			for _, f := range fragments {
				stream += `data: {"choices":[{"delta":{"content":null,"tool_calls":[` + f + "]}}]}\r\n\r\n"
			}
			stream += `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n"
			w := replying(t, mt.Reply{Raw: stream}, mt.Reply{Raw: stream}, done, done)
			w.work("--model", "vllm/m")
			w.work("--continue", "--model", "sonnet") // the strictest about ids
			var texts []string
			for _, r := range w.results() {
				texts = append(texts, r.Text)
			}
			equal(t, texts, []string{"a", "b", "a", "b"})
		})
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	stream := func(deltas ...string) mt.Reply {
		var raw strings.Builder
		for _, d := range append(deltas, `"tool_calls":[{"id":"x","function":{"name":"Bash","arguments":"{\"command\":\"true\"}"}}]`) {
			raw.WriteString(`data: {"choices":[{"delta":{` + d + "}}]}\n\n")
		}
		return mt.Reply{Raw: raw.String() + "data: [DONE]\n\n"}
	}
	w := replying(t,
		stream(`"reasoning":"a"`, `"reasoning":"b"`),
		stream(`"reasoning":"c","reasoning_details":[{"type":"reasoning.text","index":0,"text":"c"}]`,
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"d","signature":"s"}]`),
		done,
	)
	w.work("--model", "openrouter/anthropic/claude-x")
	want(t, string(w.lastRequest().Body), `"reasoning":"ab"`, `"reasoning_details":[{"index":0,"signature":"s","text":"cd","type":"reasoning.text"}]`, `"cache_control"`)
}

func TestAResponseThatListsItsCallsAgainRunsThemOnce(t *testing.T) {
	const item = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"Bash","arguments":"{\"command\":\"echo x >>ledger\"}"}`
	w := replying(t, mt.Reply{Raw: `data: {"type":"response.output_item.done","item":` + item + "}\n\n" +
		`data: {"type":"response.completed","response":{"output":[{"type":"web_search_call"},{"type":"reasoning"},` + item + "]}}\n\n"}, done)
	w.work("--model", "openai-responses/m")
	equal(t, w.read("ledger"), "x\n")
}

func TestWhatIsNoAnswerIsNoSuccess(t *testing.T) {
	const half = `data: {"choices":[{"delta":{"content":[{"type":"text","text":"The fix is"}]}}]}` + "\n\n"
	for raw, cause := range map[string]string{
		half + `data: {"object":"error","message":"engine dead","code":500}` + "\n\ndata: [DONE]\n\n": "engine dead",
		`data: {"detail":"Not authenticated"}` + "\n\n":                                               "Not authenticated",
		"data: [DONE]\n\n": "empty answer twice",
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t, always(mt.Reply{Raw: raw}))
			w.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
			want(t, w.run("-p", "go", "--model", "vllm/m").wantCode(1).stdout, cause)
		})
	}
}

func TestAnEffortThatTheModelRefusesIsLeftOut(t *testing.T) {
	w := replying(t, failure(400, "Unsupported parameter: 'reasoning.effort'"), done)
	w.work("--model", "gpt-4o", "--effort", "high")
	equal(t, []string{w.server.Requests()[0].Effort, w.lastRequest().Effort}, []string{"high", ""})
}
