package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"goppi/internal/base/env"
	"goppi/internal/model"
	"goppi/internal/model/anthropic"
	"goppi/internal/model/ollama"
	"goppi/internal/model/openai"
	"goppi/internal/model/wire"
)

const howToStart = `no model is set up. Either
  use a hosted one: export ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, DEEPSEEK_API_KEY or GEMINI_API_KEY, or
  start a local one, which goppi then finds: "ollama run MODEL" or "llama-server --jinja -m MODEL.gguf"`

// A Resolver finds models. It is safe for concurrent use.
type Resolver struct {
	env       env.Vars
	catalogue layers
	userAgent string
	client    *http.Client
	helper    *keyHelper
}

// NewResolver returns a resolver in which user overrides the built-in catalogue.
func NewResolver(vars env.Vars, user Catalogue, userAgent string) *Resolver {
	return &Resolver{env: vars, catalogue: withBuiltIn(user), userAgent: userAgent, client: wire.NewClient()}
}

// Resolve returns the target for an alias, a model's id, "provider/id", or ""
// for the best guess. It asks the server only about what the catalogue lacks.
func (r *Resolver) Resolve(ctx context.Context, name string) (*model.Target, error) {
	e, id, err := r.locate(ctx, r.expand(name))
	if err != nil {
		return nil, err
	}
	if e.NeedsKey && !e.chosen() {
		return nil, fmt.Errorf("%s needs a key: set %s", cmp.Or(name, e.name), strings.Join(e.KeyEnv, " or "))
	}
	t := r.target(e)
	if t.ID = id; id == "" {
		if t.ID, err = r.defaultModel(ctx, e); err != nil {
			return nil, err
		}
	}
	if t.Name = e.name + "/" + t.ID; e.name == "anthropic" && strings.HasPrefix(t.ID, "claude-") {
		t.Name = t.ID
	}
	if err := r.describe(ctx, e, t); err != nil {
		return nil, err
	}
	return r.Twin(t), nil
}

// Twin returns a target like t for another conversation.
func (r *Resolver) Twin(t *model.Target) *model.Target {
	twin := *t
	twin.Header = t.Header.Clone()
	if twin.Send = r.sender(&twin); t.KeySource == helperSource {
		twin.Send = r.helper.authorize(&twin, twin.Send)
	}
	return &twin
}

// Small returns the model for side calls that goes with t, or nil. A server
// that is asked for other names than its provider's will not have it.
func (r *Resolver) Small(ctx context.Context, t *model.Target) *model.Target {
	name := t.Provider.Small
	provider, _, named := strings.Cut(t.Name, "/")
	if _, pinned := r.env.First("ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_SMALL_FAST_MODEL"); pinned != "" && name == "haiku" {
		name = pinned
	} else if name == "" || t.Provider.Prefixes != nil && !hasPrefix(t.ID, t.Provider.Prefixes) {
		return nil
	}
	if !named {
		provider = "anthropic"
	}
	small, _ := r.Resolve(ctx, provider+"/"+strings.TrimPrefix(r.catalogue.alias(name), "anthropic/"))
	return small
}

func hasPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (r *Resolver) target(e endpoint) *model.Target {
	return &model.Target{Provider: e.Provider, Header: r.header(e), KeySource: e.keySource}
}

func (r *Resolver) expand(name string) string {
	if name = strings.TrimSpace(name); name == "default" {
		return ""
	}
	const wide = "[1m]" // Claude Code's request for the large window, which is the default here
	name = strings.TrimSuffix(name, wide)
	if _, pinned := r.env.First("ANTHROPIC_DEFAULT_" + strings.ToUpper(name) + "_MODEL"); pinned != "" {
		return "anthropic/" + strings.TrimSuffix(pinned, wide)
	}
	return r.catalogue.alias(name)
}

// locate finds the provider of a model; an empty id stands for its default.
func (r *Resolver) locate(ctx context.Context, name string) (e endpoint, id string, err error) {
	known := r.catalogue.providerNames()
	if prefix, rest, _ := strings.Cut(name, "/"); slices.Contains(known, prefix) {
		if e, err = r.endpoint(prefix); err == nil && e.OldURL != "" && !e.moved {
			e, _ = r.findLlamaCpp(ctx, e)
		}
		return e, rest, err
	}
	chosen, home, err := r.candidates(name)
	switch {
	case err != nil:
		return e, "", err
	case home != nil && home.chosen():
		return *home, name, nil
	}
	// A server that the user pointed goppi at may serve any model.
	for _, e := range chosen {
		if name == "" || e.moved || e.name == "openrouter" && strings.Contains(name, "/") {
			return e, name, nil
		}
	}
	hosted := home != nil && !strings.Contains(name, ":") // a tag marks a name of Ollama's
	if !hosted {
		if e, ok := r.findLocal(ctx); ok {
			return e, name, nil
		}
	}
	switch {
	case hosted:
		return *home, name, nil
	case len(chosen) == 0:
		return e, "", errors.New(howToStart)
	}
	return e, "", fmt.Errorf("cannot tell who serves %q: write provider/model, with one of %s", name, strings.Join(known, ", "))
}

// candidates returns the providers that are set up, in order of preference,
// and the one that a model of this name comes from, if any.
func (r *Resolver) candidates(name string) (chosen []endpoint, home *endpoint, err error) {
	preferred := []string{"anthropic", "openai", "openrouter", "deepseek", "gemini"}
	for i, candidate := range slices.Concat(preferred, r.catalogue.providerNames()) {
		if i >= len(preferred) && slices.Contains(preferred, candidate) {
			continue
		}
		e, err := r.endpoint(candidate)
		if err != nil {
			return nil, nil, err
		}
		// Local servers count only once they are seen to run.
		if _, own := r.catalogue[0].Providers[candidate]; e.chosen() && (i < len(preferred) || !own) {
			chosen = append(chosen, e)
		}
		if home == nil && hasPrefix(name, e.Prefixes) {
			home = &e
		}
	}
	return chosen, home, nil
}

// describe fills in t.Info: from the catalogue, then the server, then settings.
func (r *Resolver) describe(ctx context.Context, e endpoint, t *model.Target) error {
	names := []string{e.name + "/" + undated(t.ID), e.name + "/" + t.ID, t.Name}
	if e.Like != "" {
		names = append([]string{e.Like + "/" + undated(t.ID)}, names...)
	}
	if err := r.catalogue[0].describe(&t.Info, names); err != nil {
		return err
	}
	if t.Info.Context == 0 {
		r.askServer(ctx, t)
	}
	if e.Protocol == model.Ollama {
		if err := r.env.Count("OLLAMA_CONTEXT_LENGTH", &t.Info.Context); err != nil {
			return err
		}
	}
	if err := r.catalogue[1].describe(&t.Info, names); err != nil {
		return err
	}
	for _, field := range []string{"model", "messages", "input", "tools", "stream", "max_tokens", "max_completion_tokens", "max_output_tokens"} {
		if t.Info.Body[field] != nil {
			return fmt.Errorf("setting goppi.models: goppi sets %q itself, so body cannot; the output limit is \"output\"", field)
		}
	}
	if e.Protocol != model.Messages || r.env.On("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS") {
		t.Info.ToolSearch = false
	}
	return r.env.Count("CLAUDE_CODE_MAX_CONTEXT_TOKENS", &t.Info.Context)
}

func (r *Resolver) sender(t *model.Target) model.Send {
	switch t.Provider.Protocol {
	case model.Messages:
		return anthropic.New(r.client, t)
	case model.Ollama:
		return ollama.New(r.client, t)
	case model.Responses:
		return openai.NewResponses(r.client, t)
	case model.Chat:
		return openai.NewChat(r.client, t)
	}
	if openai.IsOwnModel(t.ID) {
		return either(openai.NewResponses(r.client, t), openai.NewChat(r.client, t))
	}
	return either(openai.NewChat(r.client, t), openai.NewResponses(r.client, t))
}

// either uses the likelier protocol, unless the server has only the other.
func either(likely, other model.Send) model.Send {
	absent := func(err error) bool {
		e, ok := errors.AsType[*model.Error](err)
		return ok && (e.Fault == model.NotFound || e.Status == http.StatusMethodNotAllowed)
	}
	return func(ctx context.Context, req *model.Request, l model.Listener) (*model.Message, error) {
		answer, err := likely(ctx, req, l)
		if !absent(err) {
			return answer, err
		}
		otherAnswer, otherErr := other(ctx, req, l)
		if absent(otherErr) {
			return answer, err
		}
		likely, other = other, likely
		return otherAnswer, otherErr
	}
}
