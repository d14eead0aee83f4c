package provider

import (
	"testing"

	"goppi/internal/base/codec"
	"goppi/internal/base/env"
)

func TestBaseURLsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct{ provider, written, want, protocol string }{
		{"anthropic", "https://gateway.example/claude/v1/", "https://gateway.example/claude", "messages"},
		{"anthropic", " gateway.example\r", "https://gateway.example", "messages"},
		{"openai", "localhost:8000", "http://localhost:8000/v1", ""},
		{"openai", "http://localhost:11434/v1", "http://localhost:11434", "ollama"},
		{"ollama", "0.0.0.0", "http://0.0.0.0:11434", "ollama"},
		{"ollama", "gpu-box:9000", "http://gpu-box:9000", "ollama"},
	} {
		vars := env.Vars{"ANTHROPIC_BASE_URL": c.written, "OPENAI_BASE_URL": c.written, "OLLAMA_HOST": c.written}
		e, err := NewResolver(vars, Catalogue{}, "").endpoint(c.provider)
		if err != nil || e.BaseURL != c.want || e.Protocol != c.protocol {
			t.Errorf("%+v: got %s, %q, %v", c, e.BaseURL, e.Protocol, err)
		}
	}
}

func TestAProviderLikeAnotherDoesNotGetItsKey(t *testing.T) {
	user := Catalogue{Providers: map[string]codec.Raw{"mine": codec.Raw(`{"like":"anthropic","baseUrl":"https://mine.example"}`)}}
	target, err := NewResolver(env.Vars{"ANTHROPIC_API_KEY": "secret"}, user, "").Resolve(t.Context(), "mine/claude-opus-5-6")
	if err != nil || target.Header.Get("X-Api-Key") != "" || target.Info.Context != 1_000_000 {
		t.Errorf("got %+v, %v", target, err)
	}
}
