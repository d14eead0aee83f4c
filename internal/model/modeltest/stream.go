package modeltest

import (
	"net/http"
	"slices"
	"time"
)

const keepAliveInterval = 20 * time.Millisecond

// A stream carries an answer to the client. What is ready goes out in a single
// write, so that a client is timed from one moment.
type stream struct {
	server   *Server
	request  *Request
	w        http.ResponseWriter
	bytewise bool
	pending  []byte
	begun    bool
}

// event adds a server-sent event, which is named after its type.
func (s *stream) event(kind string, members object) {
	members["type"] = kind
	s.text("event: " + kind + "\n")
	s.data(members)
}

// data adds a server-sent event without a name.
func (s *stream) data(members object) {
	s.text("data: ")
	s.line(members)
	s.text("\n")
}

func (s *stream) line(members object) {
	s.pending = append(append(s.pending, encode(members)...), '\n')
}

func (s *stream) text(text string) { s.pending = append(s.pending, text...) }

func (s *stream) flush() {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", s.contentType())
		s.server.locked(func() { s.request.FirstByte = time.Now() })
	}
	size := max(len(s.pending), 1)
	if s.bytewise {
		size = 1
	}
	for piece := range slices.Chunk(s.pending, size) {
		s.server.locked(func() { s.request.Answered = time.Now() })
		// A client may leave at any time, and then the rest goes nowhere.
		_, _ = s.w.Write(piece)
		_ = http.NewResponseController(s.w).Flush()
	}
	s.pending = s.pending[:0]
}

func (s *stream) contentType() string {
	switch {
	case !s.request.Stream:
		return "application/json"
	case s.request.Protocol == Ollama:
		return "application/x-ndjson"
	}
	return "text/event-stream"
}

// hangUp closes the connection without ending the HTTP body. It does not return.
func (s *stream) hangUp() {
	s.flush()
	panic(http.ErrAbortHandler)
}

func (s *stream) stall(keepAlive string) {
	ticker := time.NewTicker(keepAliveInterval)
	defer ticker.Stop()
	for {
		s.flush()
		select {
		case <-s.request.Gone:
			return
		case <-ticker.C:
			s.text(keepAlive)
		}
	}
}
