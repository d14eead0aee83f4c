package hook

import (
	"maps"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/config/settings"
	"goppi/internal/guard/permission"
)

// handlerKeys are those of Handler, and Claude Code's that change nothing here.
const handlerKeys = `type if timeout onFailure command args shell async asyncRewake url headers allowedEnvVars prompt model continueOnBlock
statusMessage once`

func (p *configParser) checkKeys(event string, raw codec.Raw, known string) {
	var members map[string]codec.Raw
	_ = codec.Decode(raw, &members) // it has been read as an object
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(strings.Fields(known), key) {
			p.report(settings.Remark, "the key %q of a %s hook has no effect", key, event)
		}
	}
}

func (p *configParser) checkMatcher(event string, m Matcher, t traits) {
	if t.aboutTool {
		for _, name := range m.strangers() {
			p.report(settings.Warning, "the %s matcher %q names no tool; a matcher takes exact names, and \"if\" takes a rule", event, name)
		}
	}
	subjects := strings.Fields(t.subjects)
	for _, name := range m.names {
		if len(subjects) > 0 && !slices.Contains(subjects, name) {
			p.report(settings.Warning, "the %s matcher %q never matches: want %s", event, name, strings.Join(subjects, ", "))
		}
	}
}

func (p *configParser) checkCondition(h *Handler) {
	concerned := func(name string) bool { return h.condition.Concerns(permission.CurrentName(name)) }
	if h.condition != nil && len(h.Matcher.names) > 0 && !slices.ContainsFunc(h.Matcher.names, concerned) {
		p.report(settings.Warning, "the %s never runs: its \"if\", %s, is about no tool that its matcher names", h, h.If)
	}
}

// checkOnFailure mends the case, lest a guard that was meant to block let calls through.
func (p *configParser) checkOnFailure(h *Handler) {
	switch written := h.OnFailure; {
	case written == "", written == "block", written == "continue":
	case strings.EqualFold(written, "block"):
		h.OnFailure = "block"
		p.report(settings.Warning, `onFailure %q of the %s is read as "block"; write that, for Claude Code too`, written, h)
	default:
		p.report(settings.Warning, `onFailure %q of the %s has no effect: want "block" or "continue"`, written, h)
	}
}
