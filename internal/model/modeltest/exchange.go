package modeltest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

const maxRequestBytes = 128 << 20

// A dialect is one protocol's way to read, judge and answer a request.
type dialect interface {
	// read fills in the Request and the prompt. It takes anything.
	read(x *exchange)
	// check applies the real service's rules to a measured prompt.
	check(x *exchange) *Error
	// overflow is the refusal of a prompt that is larger than the window.
	overflow(x *exchange, window int) *Error
	// cachePlan says where the prompt may be read from and written to the cache.
	cachePlan(x *exchange) cachePlan

	whole(a *answer) object
	stream(a *answer, out *stream)
	failure(x *exchange, e *Error) any
}

// An exchange is a request while it is being served.
type exchange struct {
	*Request
	prompt
	body      *node
	binding   binding  // what a thinking block of the answer is bound to
	dropped   []object // thinking blocks that were dropped at the client's wish
	hourWrite int      // the part of Usage.CacheWrite that is kept for an hour
}

func (x *exchange) dialect() dialect {
	switch x.Protocol {
	case Messages:
		return messages{}
	case Responses:
		return responses{}
	case Ollama:
		return ollama{}
	}
	return chat{}
}

func (x *exchange) receive(r *http.Request) *Error {
	size := min(max(r.ContentLength, 0), maxRequestBytes)
	body := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r.Body, maxRequestBytes+1)); err != nil {
		panic(http.ErrAbortHandler) // the client left, so there is nobody to refuse
	}
	x.Body, x.Arrived = body.Bytes(), time.Now()
	if len(x.Body) > maxRequestBytes {
		return &Error{Status: http.StatusRequestEntityTooLarge, Message: "Request exceeds the maximum size"}
	}
	return nil
}

func (x *exchange) read() *Error {
	x.body = &node{}
	if err := json.Unmarshal(x.Body, &x.body.value); err != nil {
		return invalid("The request body is not valid JSON: %v", err)
	}
	x.Model, x.Stream = x.body.text("model"), x.body.is("stream", true)
	x.dialect().read(x)
	return nil
}

// converse has the script answer a request, or returns the reason to refuse it.
func (s *Server) converse(w http.ResponseWriter, x *exchange) *Error {
	if failure := x.read(); failure != nil {
		return failure
	}
	var plan cachePlan
	if s.lenient {
		x.Usage.Input = tokensIn(len(x.Body))
	} else {
		if failure := s.admit(x); failure != nil {
			return failure
		}
		plan = x.dialect().cachePlan(x)
		x.Usage, x.hourWrite = s.cache.account(plan, x.tokens-x.Cut, x.Arrived)
	}
	s.record(x.Request)

	reply := s.script(x.Request)
	if reply.Error != nil {
		s.locked(func() { x.FirstByte, x.Answered = time.Now(), time.Now() })
		x.fail(w, reply.Error)
		return nil
	}
	s.cache.store(plan, x.Arrived)
	a := newAnswer(x, reply, fmt.Sprintf("%s%d", s.name, s.answers.Add(1)))
	s.locked(func() { x.Usage = a.usage })
	a.send(&stream{server: s, request: x.Request, w: w, bytewise: reply.Bytewise})
	return nil
}

func (s *Server) admit(x *exchange) *Error {
	x.measure()
	if failure := x.dialect().check(x); failure != nil {
		return failure
	}
	window := cmp.Or(s.window, nativeWindow(x.Model))
	if x.Protocol == Ollama {
		if failure := s.checkPulled(x.Model); failure != nil {
			return failure
		}
		window = ollamaWindow(x, cmp.Or(s.window, defaultOllamaMaximum))
	}
	if window > 0 && x.tokens > window {
		return x.dialect().overflow(x, window)
	}
	return nil
}

func (x *exchange) fail(w http.ResponseWriter, e *Error) {
	maps.Copy(w.Header(), e.Header)
	sendJSON(w, cmp.Or(e.Status, http.StatusInternalServerError), x.dialect().failure(x, e))
}

func invalid(format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}
