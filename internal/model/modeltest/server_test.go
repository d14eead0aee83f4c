package modeltest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

const streaming = `"stream":true`

// A speech is the words by which a test knows what a protocol is saying.
type speech struct{ end, cutOff, overload, overflow string }

func eachProtocol(t *testing.T, test func(*testing.T, Protocol, speech)) {
	for protocol, says := range map[Protocol]speech{
		Messages:  {"message_stop", `"stop_reason":"max_tokens"`, "overloaded_error", "prompt is too long"},
		Responses: {"response.completed", "response.incomplete", "response.failed", "context_length_exceeded"},
		Chat:      {"[DONE]", `"finish_reason":"length"`, "server_is_overloaded", `"n_ctx":5`},
		Ollama:    {`"done":true`, `"done_reason":"length"`, "server busy", "exceed_context_size_error"},
	} {
		t.Run(string(protocol), func(t *testing.T) { test(t, protocol, says) })
	}
}

func TestStreamsEndAsScripted(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol Protocol, says speech) {
		server := start(t, Replies(
			Reply{Raw: Render(protocol, "local", Reply{Text: "words"})},
			Reply{Text: "words", Stop: "max_tokens"},
			Reply{Text: "words", Break: Overload},
			Reply{Text: "words", Break: Hangup},
		))
		for _, want := range []string{says.end, says.cutOff, says.overload} {
			if body := ask(t, server, protocol, streaming); !strings.Contains(body, "words") || !strings.Contains(body, want) {
				t.Errorf("no %s in\n%s", want, body)
			}
		}
		body, err := io.ReadAll(open(t, server, protocol, streaming).Body)
		if !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.Contains(body, []byte("words")) || bytes.Contains(body, []byte(says.end)) {
			t.Errorf("hang-up gave %v after\n%s", err, body)
		}
		if past := open(t, server, protocol, ""); past.StatusCode != http.StatusBadRequest || !strings.Contains(readAll(t, past), "ran out") {
			t.Errorf("past the script's end, status = %d", past.StatusCode)
		}
	})
}

func readUntil(t *testing.T, lines *bufio.Scanner, want string) {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), want) {
			return
		}
	}
	t.Fatalf("the stream ended before %s: %v", want, lines.Err())
}

func TestAfterCallHoldsBackTheRest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol Protocol, says speech) {
		seen := make(chan int)
		server := start(t, saying(Reply{Calls: []Call{{Name: "one"}, {Name: "two"}}, AfterCall: func(i int) { seen <- i }}))
		lines := bufio.NewScanner(open(t, server, protocol, streaming).Body)
		for i, name := range []string{`"one"`, `"two"`} {
			readUntil(t, lines, name)
			if got := <-seen; got != i {
				t.Errorf("AfterCall(%d), want %d", got, i)
			}
		}
		readUntil(t, lines, says.end)
		if r := server.Requests()[0]; r.Arrived.IsZero() || r.FirstByte.Before(r.Arrived) || r.Answered.Before(r.FirstByte) {
			t.Errorf("times out of order: %v, %v, %v", r.Arrived, r.FirstByte, r.Answered)
		}
	})
}

func TestCloseEndsAStall(t *testing.T) {
	server := start(t, saying(Reply{Text: "words", Break: Stall}))
	lines := bufio.NewScanner(open(t, server, Chat, streaming).Body)
	readUntil(t, lines, "keep-alive")
	server.Close()
	<-server.Requests()[0].Gone
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "data:") {
			t.Errorf("a stalled stream sent %s", lines.Text())
		}
	}
}

func TestOptions(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol Protocol, says speech) {
		changes := ""
		if protocol == Ollama {
			changes = `"truncate":false`
		}
		judge(t, protocol, []verdict{{"window", changes, says.overflow}}, Window(5))
		judge(t, protocol, []verdict{{"key", "", "key"}}, Key(testKey))
		judge(t, protocol, []verdict{{"lenient", `"colour":1,` + history(from(user, result)), accepted}}, Lenient())
	})
	server := start(t, saying(Reply{Text: "ok"}), KeepLast(1))
	ask(t, server, Chat, "")
	ask(t, server, Ollama, "")
	if kept := server.Requests(); len(kept) != 1 || kept[0].Protocol != Ollama {
		t.Errorf("kept %+v", kept)
	}
}

func TestScriptedError(t *testing.T) {
	failure := &Error{Status: http.StatusTooManyRequests, Code: "enforced_spend_limit_reached", Message: "Spent.", Header: http.Header{"Retry-After": {"7"}}}
	server := start(t, saying(Reply{Error: failure}))
	response := open(t, server, Messages, "")
	const want = `"error":{"details":{"error_code":"enforced_spend_limit_reached"},"message":"Spent.","type":"rate_limit_error"}`
	if body := readAll(t, response); response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") != "7" || !strings.Contains(body, want) {
		t.Errorf("got %d %v %s", response.StatusCode, response.Header, body)
	}
	if refusals := server.Refusals(); len(refusals) > 0 {
		t.Errorf("the script's error counts as a refusal: %q", refusals)
	}
}

func TestOtherRoutes(t *testing.T) {
	server := start(t, Replies(), Models("small"), Window(8192))
	for _, test := range []struct{ method, path, body, want string }{
		{"GET", "/v1/models", "", `"id":"small","meta":{"n_ctx":8192,"n_ctx_train":32768},"object":"model","owned_by":"llamacpp"`},
		{"GET", "/api/tags", "", `"name":"small"`},
		{"POST", "/api/show", `{"model":"small"}`, `"llama.context_length":8192`},
		{"GET", "/nowhere", "", "Not found"},
		{"POST", "/v1/messages", `{"system":"\ud83d"}`, "not valid JSON"},
		{"POST", "/v1/messages", strings.Repeat(" ", maxRequestBytes+1), "request_too_large"},
	} {
		if body := readAll(t, do(t, test.method, server.URL+test.path, nil, strings.NewReader(test.body))); !strings.Contains(body, test.want) {
			t.Errorf("%s %s = %s, want %s", test.method, test.path, body, test.want)
		}
	}
}

func TestExtends(t *testing.T) {
	request := func(members string) *Request { return &Request{Protocol: Messages, Body: []byte("{" + members + "}")} }
	earlier := request(tools(readDef, lateDef) + "," + history(from(user, with(text("hi"), marked)), hello))
	for later, want := range map[string]string{
		tools(readDef) + "," + history(hi, hello, hi):            "",
		tools(readDef) + "," + history(hi):                       "messages.1.content.0 was removed",
		tools(readDef) + "," + history(hi, hi):                   "messages.1.content.0 changed",
		tools(lateDef) + "," + history(hi, hello):                "tools.0 changed",
		tools(readDef) + `,"system":"Now",` + history(hi, hello): "Now",
	} {
		if err := request(later).Extends(earlier); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", later, err, want)
		}
	}
}

func BenchmarkRequestOf2000Steps(b *testing.B) {
	server := start(b, saying(Reply{Text: "ok"}), KeepLast(1))
	round := strings.ReplaceAll(from(assistant, use)+","+from(user, result), `"a"`, `"a#"`)
	ask(b, server, Messages, marked+","+history(hi, numbered(2000, round)))
	request := server.Requests()[0]
	for b.Loop() {
		readAll(b, do(b, "POST", server.URL+"/v1/messages", request.Header, bytes.NewReader(request.Body)))
	}
}
