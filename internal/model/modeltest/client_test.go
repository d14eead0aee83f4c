package modeltest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func start(t testing.TB, script Script, options ...Option) *Server {
	server := Start(script, options...)
	t.Cleanup(server.Close)
	return server
}

func saying(reply Reply) Script { return func(*Request) Reply { return reply } }

func parse(t testing.TB, text string) *node {
	t.Helper()
	n := &node{}
	if err := json.Unmarshal([]byte(text), &n.value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return n
}

// route returns a protocol's path, and the members of a small valid request.
func route(protocol Protocol) (path, members string) {
	const greeting = `[{"role":"user","content":"hi"}]`
	switch protocol {
	case Messages:
		return "/v1/messages", `"model":"claude-sonnet-5-6","max_tokens":2000,"messages":` + greeting
	case Responses:
		return "/v1/responses", `"model":"gpt-6.2-sol","store":false,"input":` + greeting
	case Chat:
		return "/v1/chat/completions", `"model":"local","messages":` + greeting
	}
	return "/api/chat", `"model":"local","stream":false,"messages":` + greeting
}

// open sends a small valid request with some members replaced. Those whose
// names start with "anthropic-" are sent as headers.
func open(t testing.TB, server *Server, protocol Protocol, changes string) *http.Response {
	t.Helper()
	path, members := route(protocol)
	body := parse(t, `{"anthropic-version":"2026-10-21",`+members+"}").members()
	maps.Copy(body, parse(t, "{"+changes+"}").members())
	header := http.Header{}
	for key, value := range body {
		if strings.HasPrefix(key, "anthropic-") {
			header.Set(key, fmt.Sprint(value))
			delete(body, key)
		}
	}
	return do(t, http.MethodPost, server.URL+path, header, bytes.NewReader(encode(body)))
}

func do(t testing.TB, method, url string, header http.Header, body io.Reader) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(request.Header, header)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func readAll(t testing.TB, response *http.Response) string {
	t.Helper()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

// ask returns the body of an answer that must succeed.
func ask(t testing.TB, server *Server, protocol Protocol, changes string) string {
	t.Helper()
	response := open(t, server, protocol, changes)
	body := readAll(t, response)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("refused: %s", body)
	}
	return body
}

// A verdict is a request and part of the refusal that it must get, if any.
type verdict struct{ name, changes, refusal string }

const accepted = ""

// judge sends each request to a server of its own.
func judge(t *testing.T, protocol Protocol, verdicts []verdict, options ...Option) {
	for _, v := range verdicts {
		t.Run(v.name, func(t *testing.T) {
			server := start(t, saying(Reply{Text: "ok"}), options...)
			response := open(t, server, protocol, v.changes)
			body := readAll(t, response)
			switch refused := response.StatusCode/100 == 4; {
			case refused != (v.refusal != accepted) || !strings.Contains(body, v.refusal):
				t.Errorf("got %d %s; want refusal %q", response.StatusCode, body, v.refusal)
			case refused != (len(server.Refusals()) == 1) || refused == (len(server.Requests()) == 1):
				t.Errorf("status %d, with refusals %q and %d requests", response.StatusCode, server.Refusals(), len(server.Requests()))
			}
		})
	}
}

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

// numbered repeats a text, with each # replaced by its number.
func numbered(n int, text string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func history(messages ...string) string { return `"messages":` + list(messages...) }

func from(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":` + list(blocks...) + `}`
}

func text(s string) string { return string(encode(textBlock(s))) }

func pngData(t testing.TB, width int) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(data.Bytes())
}
