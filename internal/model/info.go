package model

import (
	"cmp"
	"slices"

	"goppi/internal/base/codec"
)

// Info is what is known of a model. Zero means unknown, and every field can be
// set in the settings.
type Info struct {
	Context int    `json:"context"`
	Output  int    `json:"output"`
	Price   *Price `json:"price"`

	// Thinking is how thinking is turned on: "adaptive" or "budget" on Messages,
	// "on" elsewhere. ThinkingOff is the Messages type that turns it off.
	Thinking    string `json:"thinking"`
	ThinkingOff string `json:"thinkingOff"`
	// Efforts lists the levels that the model takes. Nil means that any is passed on.
	Efforts []string `json:"efforts"`

	Images     bool `json:"images"`
	PDF        bool `json:"pdf"`
	ToolSearch bool `json:"toolSearch"` // can load a deferred tool without a cut
	// CacheMarks is for Chat Completions models that cache only where told to.
	CacheMarks bool `json:"cacheMarks"`
	// Family groups the models that can be sent each other's thinking.
	Family string `json:"family"`
	// Body holds further fields for every request.
	Body map[string]codec.Raw `json:"body"`
}

// Efforts lists the levels of effort, lowest first.
func Efforts() []string { return []string{"low", "medium", "high", "xhigh", "max"} }

// Effort returns the model's nearest level at or below the wanted one, or else
// its lowest.
func (i Info) Effort(wanted string) string {
	if wanted == "" || i.Efforts == nil {
		return wanted
	}
	nearest, levels := "", Efforts()
	for rank, level := range levels {
		if slices.Contains(i.Efforts, level) && (nearest == "" || rank <= slices.Index(levels, wanted)) {
			nearest = level
		}
	}
	return nearest
}

// A Price is in US dollars per million tokens. A cache price that is left out
// is the input price.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	// CacheWriteHour applies when the cache is kept for an hour.
	CacheWriteHour float64 `json:"cacheWriteHour"`
	// Long multiplies the prices of a request whose prompt is over a size.
	Long struct {
		Over   int     `json:"over"`
		Input  float64 `json:"input"`
		Output float64 `json:"output"`
	} `json:"long"`
}

// Cost returns the price of one request in US dollars.
func (p *Price) Cost(u Usage, cacheTTL string) float64 {
	write := cmp.Or(p.CacheWrite, p.Input)
	if cacheTTL == "1h" {
		write = cmp.Or(p.CacheWriteHour, write)
	}
	input := float64(u.Input)*p.Input + float64(u.CacheWrite)*write + float64(u.CacheRead)*cmp.Or(p.CacheRead, p.Input)
	output := float64(u.Output) * p.Output
	if p.Long.Over > 0 && u.Prompt() > p.Long.Over {
		input, output = input*cmp.Or(p.Long.Input, 1), output*cmp.Or(p.Long.Output, 1)
	}
	return (input + output) / 1e6
}

// The protocols that a Provider can speak.
const (
	Messages  = "messages"
	Responses = "responses"
	Chat      = "chat"
	Ollama    = "ollama"
)

// A Provider is a server and its habits. Every field can be set in the settings.
type Provider struct {
	// Like names a provider whose fields and models this one starts from.
	Like       string   `json:"like"`
	Protocol   string   `json:"protocol"`
	BaseURL    string   `json:"baseUrl"`
	BaseURLEnv []string `json:"baseUrlEnv"` // variables that override BaseURL
	OldURL     string   `json:"oldUrl"`     // where earlier versions of a local server listen
	KeyEnv     []string `json:"keyEnv"`     // variables that may hold the key
	NeedsKey   bool     `json:"needsKey"`   // unless BaseURL is overridden
	// Local servers get longer to answer.
	Local bool `json:"local"`
	// Default is the model to use when none is named.
	Default string `json:"default"`
	// Small is the model for side calls, such as the classifier's.
	Small string `json:"small"`
	// Prefixes mark the model names that go here without "provider/".
	Prefixes []string `json:"prefixes"`

	// The rest are the ways in which Chat Completions servers differ.

	// EchoReasoning is "" to send reasoning back under the name that it came
	// with, "never", or "always" to send reasoning_content with every answer.
	EchoReasoning string `json:"echoReasoning"`
	// EffortObject sends effort as reasoning.effort, not as reasoning_effort.
	EffortObject bool `json:"effortObject"`
	// ForeignCall is the extra_content to send with another model's tool calls.
	ForeignCall codec.Raw `json:"foreignCall"`
}
