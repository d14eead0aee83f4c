package model

import (
	"context"
	"net/http"
	"net/url"
)

// A Request is everything that a model is sent for one answer.
type Request struct {
	System   string
	Tools    []ToolSpec
	Messages []*Message

	MaxTokens  int    // 0 leaves the limit to the server
	Effort     string // one of the model's Info.Efforts, or "" for its default
	NoThinking bool
	// ThinkingBudget is for models that take one; 0 derives it from Effort.
	ThinkingBudget int

	CacheKey   string // groups the requests that share a prefix
	CacheTTL   string // "5m", "1h", or "" for the default
	NoCache    bool
	Unstreamed bool
}

// A Listener follows an answer as it arrives. Its functions must not block.
type Listener struct {
	// Progress is called for each event that is more than a keep-alive.
	Progress func()
	// Delta is called with each new piece of a text or thinking block.
	Delta func(blockType, text string)
	// Call is called, in order, for each tool call that looks complete. It is a
	// hint: only the finished message says which calls were made.
	Call func(Block)
}

// Send makes one attempt at a request. If it fails midway, it returns the part
// that had arrived along with the error. A Send serves one conversation, one
// request at a time.
type Send func(context.Context, *Request, Listener) (*Message, error)

// A Target is one model at one server.
type Target struct {
	Name     string // as shown: the bare id for Claude, else provider/id
	ID       string // as the server knows it
	Info     Info
	Provider Provider
	Header   http.Header // credentials and custom headers
	// KeySource names where the credential came from, or is empty.
	KeySource string
	Send      Send
}

// Address returns the server's URL without any password in it.
func (t *Target) Address() string {
	u, err := url.Parse(t.Provider.BaseURL)
	if err != nil {
		return ""
	}
	return u.Redacted()
}

// EstimateTokens guesses the size of a request at four bytes a token.
func (r *Request) EstimateTokens() int {
	size := 0
	r.EachText(func(s string) { size += len(s) })
	return size / 4
}

// EachText calls visit with every text that is sure to reach the model, which
// thinking and media are not.
func (r *Request) EachText(visit func(string)) {
	visit(r.System)
	for _, t := range r.Tools {
		visit(t.Description)
		visit(string(t.Schema))
	}
	for _, m := range r.Messages {
		m.Content.eachText(visit)
	}
}

func (c Content) eachText(visit func(string)) {
	for _, b := range c {
		visit(b.Text)
		visit(string(b.Input))
		b.Content.eachText(visit)
	}
}
