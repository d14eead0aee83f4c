package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"goppi/internal/base/text"
)

func (e *Engine) runHTTP(ctx context.Context, h *Handler, input []byte) (reply, error) {
	limits := e.Hooks()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(input))
	if err != nil {
		return reply{}, err
	}
	if limits.URLs != nil && !slices.ContainsFunc(limits.URLs, func(pattern string) bool { return urlMatches(pattern, req.URL) }) {
		return reply{}, errors.New("was not called: allowedHttpHookUrls does not list it")
	}
	req.Header.Set("Content-Type", "application/json")
	vars := e.Env()
	for name, value := range h.Headers {
		req.Header.Set(name, os.Expand(value, func(variable string) string {
			if !slices.Contains(h.AllowedEnvVars, variable) || limits.EnvVars != nil && !slices.Contains(limits.EnvVars, variable) {
				return ""
			}
			return strings.TrimSpace(vars[variable])
		}))
	}
	// A redirect could take the input and the headers to a host that was not allowed.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, fmt.Errorf("could not be reached: %w", failure.Err)
	}
	defer func() { _ = res.Body.Close() }()
	var body boundedBuffer
	_, err = io.Copy(&body, res.Body)
	switch stdout := strings.TrimSpace(text.Clean(body.String())); {
	case err != nil:
		return reply{}, err
	case res.StatusCode/100 != 2:
		return reply{}, fmt.Errorf("answered with the status %d", res.StatusCode)
	case stdout != "" && !strings.HasPrefix(stdout, "{"):
		return reply{}, errors.New("answered with something other than a JSON object")
	default:
		return reply{stdout: stdout}, nil
	}
}

// urlMatches keeps a wildcard in a pattern's host from reaching into the URL's path.
func urlMatches(pattern string, u *url.URL) bool {
	scheme, rest, _ := strings.Cut(pattern, "://")
	host, tail, hasPath := strings.Cut(rest, "/")
	like := func(pattern, s string) bool {
		matched, _ := path.Match(strings.NewReplacer("/", "\x00", "?", `\?`, "[", `\[`).Replace(pattern), strings.ReplaceAll(s, "/", "\x00"))
		return matched
	}
	return pattern == "*" || like(scheme, u.Scheme) && like(strings.ToLower(host), strings.ToLower(u.Host)) &&
		(like("/"+tail, u.RequestURI()) || !hasPath && strings.HasSuffix(host, "*"))
}
