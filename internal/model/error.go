package model

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Fault is the kind of a failed request, which decides what is tried next.
type Fault string

// Faults that may pass by themselves.
const (
	Unreachable Fault = "connection_error"
	Broken      Fault = "broken_stream" // cut off, stalled or garbled
	RateLimited Fault = "rate_limit"
	Overloaded  Fault = "overloaded"
	ServerError Fault = "server_error"
)

// Faults that only a different request, model or account can mend.
const (
	Unauthorized Fault = "authentication_failed"
	QuotaSpent   Fault = "billing_error"
	NotFound     Fault = "model_not_found"
	Overflow     Fault = "prompt_too_long"
	BadThinking  Fault = "thinking_refused"
	BadMedia     Fault = "media_refused"
	Invalid      Fault = "invalid_request"
)

// An Error is a failed request.
type Error struct {
	Fault   Fault
	Status  int // 0 if there was no HTTP status, or the failure came after it
	Message string
	// Retry says whether the same request may succeed, and RetryAfter how long
	// the server asked to wait first.
	Retry      bool
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return fmt.Sprintf("%d %s", e.Status, e.Message)
}

// Errorf returns an error of the given kind that has no HTTP status.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Message: fmt.Sprintf(format, args...), Retry: fault.passing()}
}

// FaultOf returns the kind of err, or "" if it is no failed request.
func FaultOf(err error) Fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fault
	}
	return ""
}

// ServedWindow returns the context window that an Overflow names, or 0.
func ServedWindow(overflow error) int {
	wordings := regexp.MustCompile(`(\d+) maximum|(?:context length is|context size \(|context length \(|context window of|tokens allowed \(|read only) ?(\d+)`)
	found := wordings.FindStringSubmatch(overflow.Error())
	if found == nil {
		return 0
	}
	tokens, _ := strconv.Atoi(found[1] + found[2]) // one that is too large is none
	return tokens
}

// Public returns the nearest of the few names that hooks and the SDKs know.
func (f Fault) Public() string {
	switch f {
	case Unauthorized, QuotaSpent, RateLimited, Overloaded, NotFound, ServerError:
		return string(f)
	case Invalid, Overflow, BadMedia, BadThinking:
		return string(Invalid)
	}
	return "unknown"
}

func (f Fault) passing() bool {
	return f == Unreachable || f == Broken || f == RateLimited || f == Overloaded || f == ServerError
}

// Classify makes an error of what a server said. Status is 0 for an error
// inside a stream; codes is the error's type and code, in any form.
func Classify(status int, codes, message string) *Error {
	fault := classify(status, strings.ToLower(codes+" "+message))
	return &Error{Fault: fault, Status: status, Message: message, Retry: fault.passing()}
}

// Servers disagree on statuses (llama.cpp refuses an image with a 500, OpenAI
// reports spent credit with a 429), so known wording comes before the status.
func classify(status int, said string) Fault {
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if strings.Contains(said, phrase) {
				return true
			}
		}
		return false
	}
	refused := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == 0
	switch {
	case status == http.StatusPaymentRequired,
		says("insufficient_quota", "spend_limit", "billing_error", "credit balance", "insufficient balance", "usage_limit_reached"):
		return QuotaSpent
	case status == http.StatusTooManyRequests, says("rate_limit"):
		return RateLimited
	case says("prompt is too long", "input is too long", "context_length_exceeded", "exceeds the context",
		"maximum context length", "exceeds the available context size", "exceed_context_size", "exceeds the maximum number of tokens"):
		return Overflow
	case status == http.StatusUnauthorized, status == http.StatusForbidden, says("authentication_error", "permission_error", "not authenticated"):
		return Unauthorized
	case refused && says("bound to a different conversation", "cannot be modified", "signature", "encrypted", "'reasoning' item"),
		says("item with id 'rs_"):
		return BadThinking
	case status == http.StatusRequestEntityTooLarge, refused && says("image", "pdf", "multimodal"),
		says("image input", "support images", "mmproj"):
		return BadMedia
	case status == http.StatusNotFound, says("model_not_found", "not_found_error"):
		return NotFound
	case status == 529, status == http.StatusServiceUnavailable, says("overloaded"):
		return Overloaded
	case status == 0 && says("invalid_request", "invalid_prompt"):
		return Invalid
	case status == 0, status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		return ServerError
	}
	return Invalid
}
