// Package openai speaks OpenAI's two protocols: Responses, and Chat Completions
// as the many compatible servers serve it.
package openai

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"goppi/internal/model"
)

// usage has the fields of both protocols, and DeepSeek's.
type usage struct {
	Input         int          `json:"input_tokens"`
	Output        int          `json:"output_tokens"`
	InputDetails  cacheDetails `json:"input_tokens_details"`
	Prompt        int          `json:"prompt_tokens"`
	Completion    int          `json:"completion_tokens"`
	PromptDetails cacheDetails `json:"prompt_tokens_details"`
	CacheHits     int          `json:"prompt_cache_hit_tokens"`
}

type cacheDetails struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

// tokens takes the cached tokens out of the input, where OpenAI counts them.
func (u usage) tokens() model.Usage {
	cache := cmp.Or(u.InputDetails, u.PromptDetails, cacheDetails{Read: u.CacheHits})
	return model.Usage{
		Input:      max(0, cmp.Or(u.Input, u.Prompt)-cache.Read-cache.Written),
		CacheRead:  cache.Read,
		CacheWrite: cache.Written,
		Output:     cmp.Or(u.Output, u.Completion),
	}
}

func effort(info model.Info, req *model.Request) string {
	if req.NoThinking && slices.Contains(info.Efforts, "none") {
		return "none"
	}
	return req.Effort
}

// callID shortens another provider's id to the 40 characters that OpenAI takes.
func callID(id string) string {
	if len(id) <= 40 {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:16])
}

func dataURL(s *model.Source) string {
	return "data:" + s.MediaType + ";base64," + s.Data
}

// IsOwnModel reports whether id looks like a model that OpenAI itself serves.
func IsOwnModel(id string) bool {
	isDigitAt := func(i int) bool { return i < len(id) && id[i] >= '0' && id[i] <= '9' }
	return strings.HasPrefix(id, "gpt-") && isDigitAt(4) || strings.HasPrefix(id, "o") && isDigitAt(1)
}
