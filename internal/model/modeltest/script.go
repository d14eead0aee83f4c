// Package modeltest is a scripted model server for tests and benchmarks. It
// speaks Anthropic Messages, OpenAI Responses, Chat Completions and Ollama's
// own protocol, refuses what the real services refuse, and accounts for the
// prompt cache. It shares no code with goppi's clients, so that a mistake in
// one is not hidden by the same mistake in the other.
package modeltest

import (
	"net/http"
	"time"
)

// A Protocol is a way of talking to the server.
type Protocol string

// The protocols, by path.
const (
	Messages  Protocol = "messages"  // POST /v1/messages
	Responses Protocol = "responses" // POST /v1/responses
	Chat      Protocol = "chat"      // POST /v1/chat/completions
	Ollama    Protocol = "ollama"    // POST /api/chat
)

// A Script plays the model. It is called for each request that was not
// refused, on the request's own goroutine, and may block.
type Script func(*Request) Reply

// A Request is what a client sent, in a form common to all protocols.
type Request struct {
	Protocol  Protocol
	Header    http.Header
	Body      []byte
	Model     string
	Stream    bool
	MaxTokens int    // 0 if the client set none
	Effort    string // "" if the client set none
	System    string
	Tools     []Tool
	// Turns alternate between user and assistant: neighbours of one role are
	// merged, and tool results count as part of a user turn.
	Turns []Turn
	Usage Usage // what the server reports for this request; Output once it is answered
	Cut   int   // tokens of Turns that Ollama dropped in silence to fit its window

	// Gone is closed when the client leaves or the server closes, so that a
	// script that blocks need not block for ever.
	Gone <-chan struct{}

	Arrived   time.Time // the body had been read
	FirstByte time.Time // the answer began
	Answered  time.Time // the answer's last byte was about to be written
}

// A Tool is a tool that a request offers.
type Tool struct {
	Name, Description string
	Schema            []byte
	Deferred          bool
}

// A Turn is one side's part of the conversation.
type Turn struct {
	Role      string   // "user" or "assistant"
	Text      string   // text parts, joined by newlines
	System    []string // system messages in mid-conversation; they count as part of a user turn
	Thinking  []string
	Calls     []Call
	Results   []Result
	Images    int // those inside results included
	Documents int
}

// A Call is a tool call.
type Call struct {
	ID    string // made up by the server if empty
	Name  string
	Input string // JSON text; a reply may hold invalid JSON on purpose
}

// A Result is the answer to a Call.
type Result struct {
	CallID  string
	Text    string
	IsError bool     // Messages only: the other protocols have no such flag
	Loaded  []string // tool references
}

// Usage counts tokens. Input excludes the two cache counts.
type Usage struct {
	Input, CacheWrite, CacheRead, Output int
}

// A Reply is what the model answers, and how the answer goes wrong, if it does.
type Reply struct {
	// Thinking is signed and sent as each protocol does it. Where the real
	// service shows its text only on request, so does this one.
	Thinking string
	Text     string
	Calls    []Call
	// Stop overrides the stop reason, in the words of Messages ("max_tokens",
	// "refusal"); other protocols get their own word for it.
	Stop string
	// Usage overrides the server's own count.
	Usage *Usage
	// DeltaSize is how many characters go in one delta; 0 means a few dozen.
	DeltaSize int

	// Error, if set, is sent in place of an answer.
	Error *Error
	// Break, if set, spoils a streamed answer after its content and before its
	// stop reason. An unstreamed request ignores it.
	Break Break
	// AfterCall, if set, runs once call i is complete in the stream and flushed.
	// Blocking in it holds back the rest of the answer.
	AfterCall func(i int)
	// Bytewise flushes the stream one byte at a time.
	Bytewise bool
	// Raw, if set, is sent as the whole body of a 200 answer, for servers' quirks.
	Raw string
}

// An Error is a failure, which each protocol wraps in its own way.
type Error struct {
	Status  int
	Type    string // default: the usual one for Status
	Code    string
	Message string
	Header  http.Header
	Details map[string]any // further members of the error object
}

// A Break is a way for a stream to go wrong.
type Break int

// The ways.
const (
	Intact   Break = iota
	Hangup         // the connection closes
	Stall          // only keep-alives follow, until the client leaves
	Overload       // an overload error arrives inside the stream
)
