// Package provider turns a model's name into a target that can be sent
// requests: it finds the server, the credential and what the model can do.
package provider

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/model"
)

//go:embed catalogue.json
var builtIn []byte

// A Catalogue describes providers and models. Entries stay undecoded until they
// are used. A key of Models is "provider/id", or the start of one and a "*".
type Catalogue struct {
	Providers map[string]codec.Raw `json:"providers"`
	Aliases   map[string]string    `json:"aliases"`
	Models    map[string]codec.Raw `json:"models"`
}

// layers are catalogues in which each later one overrides, field by field.
type layers []Catalogue

func withBuiltIn(user Catalogue) layers {
	var own Catalogue
	if err := codec.Decode(builtIn, &own); err != nil {
		panic(err)
	}
	return layers{own, user}
}

func (ls layers) providerNames() []string {
	var names []string
	for _, l := range ls {
		names = slices.AppendSeq(names, maps.Keys(l.Providers))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (ls layers) provider(name string) (model.Provider, error) {
	var p model.Provider
	apply := func(name string) error {
		for _, l := range ls {
			if entry, ok := l.Providers[name]; ok {
				if err := codec.DecodeStrict(entry, &p); err != nil {
					return fmt.Errorf("setting goppi.providers.%s: %w", name, err)
				}
			}
		}
		return nil
	}
	if err := apply(name); err != nil || p.Like == "" {
		return p, err
	}
	like, ownURL := p.Like, p.BaseURL != ""
	if !slices.Contains(ls.providerNames(), like) {
		return p, fmt.Errorf("setting goppi.providers.%s.like: no provider is named %q", name, like)
	}
	p = model.Provider{}
	if err := apply(like); err != nil {
		return p, err
	}
	if ownURL { // another server must not be handed this one's key
		p.BaseURLEnv, p.KeyEnv, p.OldURL, p.NeedsKey = nil, nil, "", false
	}
	err := apply(name)
	return p, err
}

func (ls layers) alias(name string) string {
	for _, l := range slices.Backward(ls) {
		if target, ok := l.Aliases[name]; ok {
			return target
		}
	}
	return name
}

// describe fills in info from the entries that match one of names, the most
// general first.
func (c Catalogue) describe(info *model.Info, names []string) error {
	var keys []string
	for key := range c.Models {
		prefix, isPattern := strings.CutSuffix(key, "*")
		if isPattern && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) }) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return len(a) - len(b) })
	for _, key := range append(keys, names...) {
		if entry, ok := c.Models[key]; ok {
			if err := codec.DecodeStrict(entry, info); err != nil {
				return fmt.Errorf("setting goppi.models[%q]: %w", key, err)
			}
		}
	}
	return nil
}

// undated drops the snapshot date from an id such as claude-opus-4-5-20251101.
func undated(id string) string {
	i := strings.LastIndexByte(id, '-')
	if date := id[i+1:]; i > 0 && len(date) == 8 && strings.Trim(date, "0123456789") == "" {
		return id[:i]
	}
	return id
}
