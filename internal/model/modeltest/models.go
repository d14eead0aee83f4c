package modeltest

import "strings"

// A claudeModel is what Messages demands of requests for one model. The zero
// value stands for any other model, which only the protocol's rules bind.
type claudeModel struct {
	name     string
	version  int   // 46 for 4.6
	minCache int   // tokens
	thinking words // accepted values of thinking.type
	traits   trait
}

type trait int

const (
	takesSystemMessages trait = 1 << iota
	takesSystemEffort
	refusesForcedTool
	refusesEffort
	thinksAtTopEffort // thinking cannot be disabled at xhigh or max

	current = takesSystemMessages | takesSystemEffort | refusesForcedTool
)

var claudeModels = [...]claudeModel{
	{"claude-opus-5-6", 56, 512, "adaptive", current},
	{"claude-sonnet-5-6", 56, 512, "adaptive", current},
	{"claude-fable-5-2", 52, 512, "adaptive", current},
	{"claude-haiku-5-5", 55, 512, "adaptive disabled", takesSystemMessages | takesSystemEffort | thinksAtTopEffort},
	{"claude-fable-5-1", 51, 512, "adaptive", current},
	{"claude-opus-5-5", 55, 512, "adaptive", current},
	{"claude-sonnet-5-5", 55, 512, "adaptive between_tools", current},
	{"claude-opus-5", 50, 512, "adaptive disabled", takesSystemMessages | takesSystemEffort | thinksAtTopEffort},
	{"claude-sonnet-5", 50, 1024, "adaptive disabled", 0},
	{"claude-opus-4-8", 48, 1024, "adaptive disabled", takesSystemMessages},
	{"claude-opus-4-7", 47, 2048, "adaptive disabled", 0},
	{"claude-opus-4-6", 46, 4096, "adaptive enabled disabled", 0},
	{"claude-sonnet-4-6", 46, 1024, "adaptive enabled disabled", 0},
	{"claude-opus-4-5", 45, 4096, "enabled disabled", 0},
	{"claude-haiku-4-5", 45, 4096, "enabled disabled", refusesEffort},
}

// findClaude also knows a model by its dated name.
func findClaude(id string) claudeModel {
	for _, model := range claudeModels {
		if date, ok := strings.CutPrefix(id, model.name); ok && (date == "" || strings.HasPrefix(date, "-20")) {
			return model
		}
	}
	return claudeModel{}
}

func (m claudeModel) known() bool        { return m.name != "" }
func (m claudeModel) is(t trait) bool    { return m.traits&t != 0 }
func (m claudeModel) lacks(t trait) bool { return m.known() && !m.is(t) }

// claudeLimits are the sizes that a model takes. A zero is no limit.
type claudeLimits struct{ window, output, media int }

func (m claudeModel) limits() claudeLimits {
	switch {
	case !m.known():
		return claudeLimits{media: 600}
	case m.version == 45:
		return claudeLimits{window: 200_000, output: 64_000, media: 100}
	}
	return claudeLimits{window: 1_000_000, output: 128_000, media: 600}
}

func (m claudeModel) efforts() words {
	switch {
	case m.is(refusesEffort):
		return ""
	case m.version == 45:
		return "low medium high"
	case m.version == 46:
		return "low medium high max"
	}
	return "low medium high xhigh max"
}

// A gptModel is what OpenAI demands of requests for one model. The zero value
// stands for any other model.
type gptModel struct {
	name      string
	efforts   words
	chatTools chatTools
}

// chatTools says when a model takes tools over Chat Completions.
type chatTools int

const (
	always chatTools = iota
	withoutReasoning
	never
)

const (
	gptWindow     = 922_000
	gptOutput     = 128_000
	gptMinCache   = 1024
	gptReasoning  = "low medium high xhigh max"
	gptAllEfforts = "none " + gptReasoning
)

var gptModels = [...]gptModel{
	{"gpt-6.3-astra", gptReasoning, always},
	{"gpt-6.2-astra", gptReasoning, always},
	{"gpt-6.2-sol", gptReasoning, always},
	{"gpt-6.1-sol", gptReasoning, never},
	{"gpt-6.1-terra", gptAllEfforts, never},
	{"gpt-6-astra", gptReasoning, never},
	{"gpt-6-sol", gptAllEfforts, withoutReasoning},
	{"gpt-6-luna", gptAllEfforts, withoutReasoning},
}

func findGPT(id string) gptModel {
	for _, model := range gptModels {
		if model.name == id {
			return model
		}
	}
	return gptModel{}
}

func (m gptModel) known() bool { return m.name != "" }

// from reports whether the request is for a model of a family, such as "gpt".
func (r *Request) from(family string) bool { return strings.HasPrefix(r.Model, family+"-") }

// nativeWindow is the context size of a hosted model, or 0 if it is unknown.
func nativeWindow(id string) int {
	if findGPT(id).known() {
		return gptWindow
	}
	return findClaude(id).limits().window
}
