package wire

import (
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
)

const maxErrorText = 2000

// refusal reads the error in an answer whose status is not a success.
func refusal(res *http.Response) *model.Error {
	defer Close(res)
	body, _ := io.ReadAll(io.LimitReader(res.Body, 1<<20)) // the status alone is still worth reporting
	failure := Failure(res.StatusCode, body)
	if to := res.Header.Get("Location"); to != "" {
		failure.Message = "redirected to " + text.Line(to, maxErrorText) + "; set that as the base URL if you trust it"
	}
	if retry, err := strconv.ParseBool(res.Header.Get("X-Should-Retry")); err == nil {
		failure.Retry = retry && failure.Fault != model.QuotaSpent
	}
	failure.RetryAfter = retryAfter(res.Header)
	return failure
}

func retryAfter(h http.Header) time.Duration {
	const forever = 1e8 // keeps the conversions below in range
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(min(ms, forever*1000) * float64(time.Millisecond))
	}
	if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return time.Duration(min(s, forever) * float64(time.Second))
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}

// Failure classifies an error body of any server. Status is 0 for an error
// inside a stream, which may carry a status of its own as its code.
func Failure(status int, body []byte) *model.Error {
	var said statement
	said.read(body)
	message := cmp.Or(said.message, string(body), http.StatusText(status))
	return model.Classify(cmp.Or(status, said.status), said.codes, text.Line(message, maxErrorText))
}

// A statement is what an error body says, wherever the server nested it.
type statement struct {
	message, codes string
	status         int
}

func (s *statement) read(value codec.Raw) {
	var fields struct {
		Error   codec.Raw `json:"error"`
		Detail  codec.Raw `json:"detail"`
		Message string    `json:"message"`
		Type    codec.Raw `json:"type"`
		Code    codec.Raw `json:"code"`
		Details codec.Raw `json:"details"`
	}
	var list []codec.Raw
	switch {
	case value.Kind() == '"':
		if _ = codec.Decode(value, &s.message); strings.HasPrefix(s.message, "{") {
			s.read(codec.Raw(s.message)) // Ollama quotes its runner's error
		}
	case codec.Decode(value, &list) == nil && len(list) > 0:
		s.read(list[0])
	case codec.Decode(value, &fields) == nil:
		s.message = cmp.Or(fields.Message, s.message)
		s.codes += string(fields.Type) + string(fields.Code) + string(fields.Details)
		if code, err := strconv.Atoi(string(fields.Code)); err == nil && code >= 400 && code < 600 {
			s.status = code
		}
		for _, inner := range []codec.Raw{fields.Detail, fields.Error} {
			if Present(inner) {
				s.read(inner)
			}
		}
	}
}

// Present reports whether a member was there, and not null.
func Present(value codec.Raw) bool { return len(value) > 0 && value.Kind() != 'n' }

// A Complaint is an error where an answer or an event should be, in any of the
// forms that servers give it. Answers embed it.
type Complaint struct {
	Error   codec.Raw `json:"error,omitzero"`
	Detail  codec.Raw `json:"detail,omitzero"`
	Object  string    `json:"object,omitempty"`
	Message codec.Raw `json:"message,omitzero"`
	Code    codec.Raw `json:"code,omitzero"`
}

// Made reports whether there is a complaint.
func (c *Complaint) Made() bool {
	return Present(c.Error) || Present(c.Detail) || c.Object == "error" || c.Message.Kind() == '"'
}

// Failure returns the complaint as an error.
func (c *Complaint) Failure() error { return Failure(0, codec.Encode(c)) }
