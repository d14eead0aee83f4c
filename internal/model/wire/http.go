// Package wire is what the protocol packages share: HTTP, event streams, error
// bodies, encoding each message once, and putting an answer together.
package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"goppi/internal/base/codec"
	"goppi/internal/model"
)

const (
	connectTimeout = 30 * time.Second
	// maxAnswer is far above the largest real answer, with its stream's framing.
	maxAnswer = 256 << 20
	// drainTimeout bounds the wait for the end of a body whose last event has
	// come. Reading to the end lets the connection be used again.
	drainTimeout = 50 * time.Millisecond
)

// NewClient returns a client for model servers. It has no overall time limit,
// which would cut off a healthy long answer.
func NewClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 16,
			ReadBufferSize:      64 << 10,
		},
		// Go would pass x-api-key on to whatever host a redirect names.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// Do sends body, or a GET if there is none, to a path of the target's server.
func Do(ctx context.Context, client *http.Client, target *model.Target, path string, body []byte) (*http.Response, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, target.Provider.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, model.Errorf(model.Invalid, "%v", err)
	}
	req.Header.Set("Content-Type", "application/json")
	maps.Copy(req.Header, target.Header)
	return Check(client.Do(req))
}

// Check turns anything but a good answer into a *model.Error.
func Check(res *http.Response, err error) (*http.Response, error) {
	switch {
	case res != nil && res.StatusCode >= 300:
		return nil, refusal(res)
	case err != nil:
		return nil, connectionError(err)
	case strings.HasPrefix(res.Header.Get("Content-Type"), "text/html"):
		Close(res)
		return nil, model.Errorf(model.Invalid, "%s answered with a web page; is that the API's address?", res.Request.URL.Redacted())
	}
	res.Body = http.MaxBytesReader(nil, res.Body, maxAnswer)
	return res, nil
}

func connectionError(err error) error {
	failure := model.Errorf(model.Unreachable, "%v", err)
	if u, ok := errors.AsType[*url.Error](err); ok {
		failure.Message = fmt.Sprintf("no answer from %s: %v", u.URL, u.Err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		failure.Retry = false
	}
	return failure
}

// Fetch does as Do, and decodes the answer into v.
func Fetch(ctx context.Context, client *http.Client, target *model.Target, path string, body []byte, v any) error {
	res, err := Do(ctx, client, target, path, body)
	if err != nil {
		return err
	}
	return ReadJSON(res, v)
}

// IsJSON reports whether the answer is one JSON value. Some servers send that
// although a stream was asked for.
func IsJSON(res *http.Response) bool {
	return strings.HasPrefix(res.Header.Get("Content-Type"), "application/json")
}

// ReadJSON decodes the whole answer into v, and closes it.
func ReadJSON(res *http.Response, v any) error {
	defer Close(res)
	data, err := io.ReadAll(res.Body)
	if err != nil {
		return Incomplete(err)
	}
	return Decode(data, v)
}

// Decode parses one event or answer.
func Decode(data []byte, v any) error {
	if err := codec.Decode(data, v); err != nil {
		return model.Errorf(model.Broken, "the server sent something unreadable: %v", err)
	}
	return nil
}

// ReadEvents passes the data of each server-sent event to handle until that
// reports the last one or fails, or the body ends. It closes the answer.
func ReadEvents(res *http.Response, handle func(data []byte) (last bool, err error)) error {
	defer Close(res)
	// A last event may lack the blank line that ends it.
	body := io.NopCloser(io.MultiReader(res.Body, strings.NewReader("\n\n")))
	events := ssestream.NewDecoder(&http.Response{Header: res.Header, Body: body})
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		if last, err := handle(data); last || err != nil {
			return err
		}
	}
	return Incomplete(events.Err())
}

// Incomplete is the error for an answer that ended before its last event.
func Incomplete(cause error) error {
	if cause == nil {
		return model.Errorf(model.Broken, "the answer ended before it was complete")
	}
	if _, ok := errors.AsType[*http.MaxBytesError](cause); ok {
		return model.Errorf(model.Invalid, "the answer is larger than %d MB", maxAnswer>>20)
	}
	return model.Errorf(model.Broken, "the answer ended before it was complete: %v", cause)
}

// Close ends an answer, keeping its connection if that takes no time.
func Close(res *http.Response) {
	giveUp := time.AfterFunc(drainTimeout, func() { _ = res.Body.Close() })
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, res.Body)
	_ = res.Body.Close()
}
