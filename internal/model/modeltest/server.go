package modeltest

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Server plays a script on loopback.
type Server struct {
	URL string // without /v1

	script  Script
	window  int
	models  []string
	key     string
	lenient bool
	keep    int

	http    http.Server
	serving sync.WaitGroup
	cache   cache
	// Ids start with a random name, so that those in a history that another
	// server began are not issued again.
	name    string
	answers atomic.Int64

	mu       sync.Mutex
	requests []*Request
	refusals []string
}

// An Option changes what a server does.
type Option func(*Server)

// Window serves a context of the given size, and reports it as llama.cpp does.
func Window(tokens int) Option { return func(s *Server) { s.window = tokens } }

// Models sets the models that the server lists. As in real life, only Ollama
// refuses others.
func Models(ids ...string) Option { return func(s *Server) { s.models = ids } }

// Key makes the server refuse requests that lack this API key.
func Key(key string) Option { return func(s *Server) { s.key = key } }

// Lenient turns off the services' rules and the cache, for benchmarks.
func Lenient() Option { return func(s *Server) { s.lenient = true } }

// KeepLast makes Requests return only the latest n. All the requests of a long
// conversation together take memory by the square of its length.
func KeepLast(n int) Option { return func(s *Server) { s.keep = n } }

// Start starts a server, which the caller must close. It panics if loopback
// has no free port.
func Start(script Script, options ...Option) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(fmt.Errorf("modeltest: %w", err))
	}
	s := &Server{URL: "http://" + listener.Addr().String(), script: script, name: rand.Text()[:10]}
	for _, option := range options {
		option(s)
	}
	s.http.Handler = http.HandlerFunc(s.route)
	s.serving.Go(func() { _ = s.http.Serve(listener) }) // it only fails by being closed
	return s
}

// Close stops the server and breaks its connections. It does not wait for a
// script that is blocked.
func (s *Server) Close() {
	_ = s.http.Close() // a loopback listener has nothing to lose
	s.serving.Wait()
}

// Requests returns the accepted requests, in order, as they stand now.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := make([]*Request, len(s.requests))
	for i, request := range s.requests {
		requests[i] = new(*request)
	}
	return requests
}

// Refusals describes each request that the server itself turned down. Errors
// that the script asked for are not among them.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// locked runs a change to what Requests or Refusals read.
func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *Server) record(request *Request) {
	s.locked(func() {
		s.requests = append(s.requests, request)
		if s.keep > 0 && len(s.requests) > s.keep {
			s.requests = slices.Delete(s.requests, 0, 1)
		}
	})
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Request: &Request{Protocol: protocolAt(r.URL.Path), Header: r.Header, Gone: r.Context().Done()}}
	if failure := s.serve(w, r, x); failure != nil {
		s.locked(func() {
			s.refusals = append(s.refusals, fmt.Sprintf("%s %s: %d %s", r.Method, r.URL.Path, failure.Status, failure.Message))
		})
		x.fail(w, failure)
	}
}

// serve answers a request, or returns the reason to refuse it.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, x *exchange) *Error {
	if r.Method == http.MethodHead { // clients warm their connection up
		return nil
	}
	if s.key != "" && r.Header.Get("X-Api-Key") != s.key && r.Header.Get("Authorization") != "Bearer "+s.key {
		if x.Protocol == Messages {
			return &Error{Status: http.StatusUnauthorized, Message: "invalid x-api-key"}
		}
		return &Error{Status: http.StatusUnauthorized, Code: "invalid_api_key", Message: "Incorrect API key provided."}
	}
	if failure := x.receive(r); failure != nil {
		return failure
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/messages", "POST /v1/responses", "POST /v1/chat/completions", "POST /api/chat":
		return s.converse(w, x)
	case "POST /v1/messages/count_tokens":
		return countTokens(w, x)
	case "POST /api/show":
		return s.showModel(w, x)
	case "GET /v1/models":
		sendJSON(w, http.StatusOK, s.modelList())
	case "GET /api/tags":
		sendJSON(w, http.StatusOK, s.ollamaTags())
	default:
		return &Error{Status: http.StatusNotFound, Message: "Not found"}
	}
	return nil
}

func protocolAt(path string) Protocol {
	switch {
	case strings.HasPrefix(path, "/v1/messages"):
		return Messages
	case strings.HasPrefix(path, "/v1/responses"):
		return Responses
	case strings.HasPrefix(path, "/api/"):
		return Ollama
	}
	return Chat
}

func sendJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // a client may leave at any time
}
