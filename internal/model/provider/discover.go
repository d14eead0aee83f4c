package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

const (
	askTimeout = 5 * time.Second
	// ollamaWindow is large enough for real work and small enough for a laptop.
	ollamaWindow = 32768
)

// A listing is a model as one of the servers lists it. Each fills in other fields.
type listing struct {
	ID      string `json:"id"`
	Name    string `json:"name"` // Ollama's id
	OwnedBy string `json:"owned_by"`

	MaxInputTokens int       `json:"max_input_tokens"` // Anthropic
	MaxTokens      int       `json:"max_tokens"`
	Capabilities   codec.Raw `json:"capabilities"`
	MaxModelLen    int       `json:"max_model_len"` // vLLM
	Meta           struct {  // llama.cpp; n_ctx_train is not what is served
		Context int `json:"n_ctx"`
	} `json:"meta"`
	ContextLength int                  `json:"context_length"` // OpenRouter
	Pricing       map[string]codec.Raw `json:"pricing"`
	Architecture  struct {
		Inputs []string `json:"input_modalities"`
	} `json:"architecture"`
}

func (r *Resolver) ask(ctx context.Context, t *model.Target, path string, body []byte, v any) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return wire.Fetch(ctx, r.client, t, path, body, v)
}

func (r *Resolver) list(ctx context.Context, t *model.Target) ([]listing, error) {
	var list struct {
		Data   []listing `json:"data"`
		Models []listing `json:"models"`
	}
	switch t.Provider.Protocol {
	case model.Ollama:
		err := r.ask(ctx, t, "/api/tags", nil, &list)
		return list.Models, err
	case model.Messages:
		versioned := *t
		versioned.Header = t.Header.Clone()
		versioned.Header.Set("Anthropic-Version", "2023-06-01")
		err := r.ask(ctx, &versioned, "/v1/models?limit=1000", nil, &list)
		return list.Data, err
	}
	err := r.ask(ctx, t, "/models", nil, &list)
	return list.Data, err
}

// findLocal returns a local server that is running.
func (r *Resolver) findLocal(ctx context.Context) (endpoint, bool) {
	if e, err := r.endpoint("ollama"); err == nil {
		if models, _ := r.list(ctx, r.target(e)); len(models) > 0 {
			return e, true
		}
	}
	if e, err := r.endpoint("vllm"); err == nil && e.moved {
		return e, true
	}
	e, err := r.endpoint("llamacpp")
	if err != nil {
		return e, false
	}
	return r.findLlamaCpp(ctx, e)
}

func (r *Resolver) findLlamaCpp(ctx context.Context, e endpoint) (endpoint, bool) {
	if models, _ := r.list(ctx, r.target(e)); len(models) > 0 || e.moved {
		return e, len(models) > 0
	}
	// The old port is everyone's development port, so the server must say who it is.
	old := e
	old.BaseURL, old.key = e.OldURL, ""
	if models, _ := r.list(ctx, r.target(old)); len(models) > 0 && models[0].OwnedBy == "llamacpp" {
		old.key = e.key
		return old, true
	}
	return e, false
}

// defaultModel picks the model of a provider when the user named none.
func (r *Resolver) defaultModel(ctx context.Context, e endpoint) (string, error) {
	// A gateway for Claude is far more common than a list of its models.
	if e.Default != "" && (!e.moved || e.Protocol == model.Messages) {
		return e.Default, nil
	}
	t := r.target(e)
	models, err := r.list(ctx, t)
	if e.Default != "" && (len(models) == 0 || slices.ContainsFunc(models, func(m listing) bool { return m.ID == e.Default })) {
		return e.Default, nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot list the models of %s: %w", e.name, err)
	}
	for _, m := range models {
		t.ID = cmp.Or(m.ID, m.Name)
		if e.Protocol != model.Ollama || r.show(ctx, t).can("tools") {
			return t.ID, nil
		}
	}
	return "", fmt.Errorf("%s has no model that can call tools; install one, or name one with --model", e.name)
}

// askServer adds what the server says of t's model. A server that says nothing
// costs only the knowledge: the model still works.
func (r *Resolver) askServer(ctx context.Context, t *model.Target) {
	if t.Provider.Protocol == model.Ollama {
		r.show(ctx, t).describe(&t.Info)
		return
	}
	models, _ := r.list(ctx, t)
	for _, m := range models {
		// llama.cpp serves its one model under any name.
		if strings.TrimPrefix(m.ID, "models/") == t.ID || len(models) == 1 && m.OwnedBy == "llamacpp" {
			m.describe(&t.Info)
		}
		if m.OwnedBy == "llamacpp" { // it hangs up after a stream, often just as the next request is sent
			t.Header.Set("Connection", "close")
		}
	}
}

func (m listing) describe(info *model.Info) {
	info.Context = cmp.Or(m.Meta.Context, m.MaxModelLen, m.MaxInputTokens, m.ContextLength)
	info.Output = m.MaxTokens
	if inputs := m.Architecture.Inputs; inputs != nil {
		info.Images = slices.Contains(inputs, "image")
	}
	if m.OwnedBy == "llamacpp" {
		info.Price = &model.Price{}
	}
	perMillion := func(name string) (float64, bool) {
		perToken, err := strconv.ParseFloat(strings.Trim(string(m.Pricing[name]), `"`), 64)
		return perToken * 1e6, err == nil && perToken >= 0 // a router's own price is -1
	}
	if input, ok := perMillion("prompt"); ok {
		info.Price = &model.Price{Input: input}
		info.Price.Output, _ = perMillion("completion")
		info.Price.CacheRead, _ = perMillion("input_cache_read")
		info.Price.CacheWrite, _ = perMillion("input_cache_write")
	}
	describeClaude(m.Capabilities, info)
}

func describeClaude(capabilities codec.Raw, info *model.Info) {
	var can struct {
		Effort   map[string]codec.Raw `json:"effort"`
		Thinking struct {
			Types map[string]codec.Raw `json:"types"`
		} `json:"thinking"`
	}
	if codec.Decode(capabilities, &can) != nil || can.Effort == nil {
		return
	}
	supported := func(capability codec.Raw) bool {
		var c struct {
			Supported bool `json:"supported"`
		}
		return codec.Decode(capability, &c) == nil && c.Supported
	}
	info.Efforts = slices.DeleteFunc(model.Efforts(), func(level string) bool { return !supported(can.Effort[level]) })
	if supported(can.Thinking.Types["adaptive"]) {
		info.Thinking = "adaptive"
	} else if supported(can.Thinking.Types["enabled"]) {
		info.Thinking = "budget"
	}
	if supported(can.Thinking.Types["disabled"]) {
		info.ThinkingOff = "disabled"
	}
}

// ollamaModel is Ollama's account of one model.
type ollamaModel struct {
	Capabilities []string       `json:"capabilities"`
	Facts        map[string]any `json:"model_info"`
}

func (r *Resolver) show(ctx context.Context, t *model.Target) ollamaModel {
	var m ollamaModel
	_ = r.ask(ctx, t, "/api/show", codec.Encode(wire.Object{"model": t.ID}), &m) // the first request will name the cause
	return m
}

// can gives versions that list no capabilities the benefit of the doubt.
func (m ollamaModel) can(capability string) bool {
	return m.Capabilities == nil || slices.Contains(m.Capabilities, capability)
}

func (m ollamaModel) describe(info *model.Info) {
	info.Context, info.Images = ollamaWindow, m.can("vision")
	if slices.Contains(m.Capabilities, "thinking") {
		info.Thinking = "on"
	}
	for name, fact := range m.Facts {
		if trained, ok := fact.(float64); ok && trained > 0 && strings.HasSuffix(name, ".context_length") {
			info.Context = min(info.Context, int(trained))
		}
	}
}
