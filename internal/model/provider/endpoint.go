package provider

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"goppi/internal/model"
)

const ollamaPort = "11434"

// An endpoint is a provider as the environment sets it up.
type endpoint struct {
	model.Provider
	name           string
	key, keySource string
	moved          bool // the base URL is not the built-in one
}

// chosen reports whether the user has set this provider up.
func (e endpoint) chosen() bool { return e.keySource != "" || e.moved }

func (r *Resolver) endpoint(name string) (endpoint, error) {
	p, err := r.catalogue.provider(name)
	if err != nil {
		return endpoint{}, err
	}
	usual, _ := r.catalogue[:1].provider(name)
	e := endpoint{Provider: p, name: name}
	e.keySource, e.key = r.env.First(p.KeyEnv...)
	if e.key == "" && r.helper != nil && slices.Contains(p.KeyEnv, "ANTHROPIC_API_KEY") {
		e.keySource = helperSource
	}
	source, address := r.env.First(p.BaseURLEnv...)
	if address == "" {
		source, address = "setting goppi.providers."+name+".baseUrl", p.BaseURL
	}
	if !slices.Contains([]string{"", model.Messages, model.Responses, model.Chat, model.Ollama}, p.Protocol) {
		return e, fmt.Errorf("setting goppi.providers.%s.protocol: want messages, responses, chat or ollama", name)
	}
	if err := e.setAddress(address); err != nil {
		return e, fmt.Errorf("%s: %w", source, err)
	}
	e.moved = e.BaseURL != usual.BaseURL
	return e, nil
}

// setAddress takes a base URL as people write it: with or without the scheme,
// a final slash or "/v1".
func (e *endpoint) setAddress(address string) error {
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("%q is not an http or https URL", address)
	}
	ip := net.ParseIP(u.Hostname())
	e.Local = e.Local || u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	switch {
	case bare && !e.Local:
		u.Scheme = "https" // a key must not cross the internet in the clear by default
	case bare && e.Protocol == model.Ollama && u.Port() == "":
		u.Host = net.JoinHostPort(u.Hostname(), ollamaPort)
	case e.Protocol == "" && u.Port() == ollamaPort:
		e.Protocol, e.Like = model.Ollama, "ollama" // its OpenAI route cannot set the window
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if e.Protocol == model.Messages || e.Protocol == model.Ollama {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	} else if u.Path == "" {
		u.Path = "/v1"
	}
	e.BaseURL = u.String()
	return nil
}

func (r *Resolver) header(e endpoint) http.Header {
	h := http.Header{"User-Agent": {r.userAgent}}
	switch {
	case e.key == "":
	case e.Protocol == model.Messages && e.keySource != "ANTHROPIC_AUTH_TOKEN":
		h.Set("X-Api-Key", e.key)
	default:
		h.Set("Authorization", "Bearer "+e.key)
	}
	set := func(name, value string) {
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); name != "" && value != "" {
			h.Set(name, value)
		}
	}
	if slices.Contains(e.BaseURLEnv, "ANTHROPIC_BASE_URL") {
		for line := range strings.Lines(r.env[customHeaders]) {
			name, value, _ := strings.Cut(line, ":")
			set(name, value)
		}
	}
	if slices.Contains(e.BaseURLEnv, "OPENAI_BASE_URL") {
		set("OpenAI-Organization", r.env["OPENAI_ORG_ID"])
		set("OpenAI-Project", r.env["OPENAI_PROJECT_ID"])
	}
	return h
}

const customHeaders = "ANTHROPIC_CUSTOM_HEADERS"

// SecretNames returns the variables that may hold target's credentials.
func SecretNames(target *model.Target) []string {
	if target.Provider.Protocol == model.Messages {
		return append([]string{customHeaders}, target.Provider.KeyEnv...)
	}
	return target.Provider.KeyEnv
}
