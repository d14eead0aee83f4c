package hook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/config/settings"
	"goppi/internal/guard/permission"
)

// A Handler is one hook.
type Handler struct {
	Type      string  `json:"type"`
	If        string  `json:"if"`
	Timeout   float64 `json:"timeout"` // in seconds
	OnFailure string  `json:"onFailure"`

	Command     string   `json:"command"`
	Args        []string `json:"args"`
	Shell       string   `json:"shell"`
	Async       bool     `json:"async"`
	AsyncRewake bool     `json:"asyncRewake"`

	URL            string            `json:"url"`
	Headers        map[string]string `json:"headers"`
	AllowedEnvVars []string          `json:"allowedEnvVars"`

	Prompt          string `json:"prompt"`
	Model           string `json:"model"`
	ContinueOnBlock bool   `json:"continueOnBlock"`

	Event   string  `json:"-"`
	Matcher Matcher `json:"-"`
	Source  string  `json:"-"`

	condition *permission.Rule
}

func (h *Handler) String() string {
	what := cmp.Or(strings.Join(append([]string{h.Command}, h.Args...), " "), h.URL, h.Prompt)
	if u, err := url.Parse(h.URL); err == nil && h.Type == "http" {
		what = u.Scheme + "://" + u.Host // the rest may hold a token
	}
	return h.Event + " hook `" + text.Line(what, 100) + "`"
}

func (h *Handler) timeLimit() time.Duration {
	switch {
	case h.Timeout > 0:
		return time.Duration(h.Timeout * float64(time.Second))
	case h.Event == SessionEnd || h.Event == Interrupt: // the person is waiting
		return 1500 * time.Millisecond
	case h.Type == "prompt" || h.Event == UserPromptSubmit || h.Event == PreModelSwitch:
		return 30 * time.Second
	}
	return 10 * time.Minute
}

// Parse reads the hooks of one layer of settings. A bad entry costs only itself.
func Parse(layer *settings.Layer) ([]*Handler, []settings.Problem) {
	p := configParser{layer: layer}
	var events map[string]codec.Raw
	if len(layer.Hooks) > 0 && codec.Decode(layer.Hooks, &events) != nil {
		p.report(settings.Fatal, "hooks must be an object with a key for each event")
	}
	for _, name := range slices.Sorted(maps.Keys(events)) {
		event, known := eventNamed(name)
		switch _, fired := traitsOf(event); {
		case !known:
			p.report(settings.Warning, "hooks.%s never runs: there is no such event", name)
		case !fired:
			p.report(settings.Remark, "hooks.%s never runs: goppi has no such event", name)
		default:
			if event != name {
				p.report(settings.Warning, "hooks.%s is read as %s; write that, for Claude Code too", name, event)
			}
			for _, group := range oneOrMany(events[name]) {
				p.group(event, group)
			}
		}
	}
	return p.handlers, p.problems
}

type configParser struct {
	layer    *settings.Layer
	handlers []*Handler
	problems []settings.Problem
}

func (p *configParser) report(gravity settings.Gravity, format string, args ...any) {
	p.problems = append(p.problems, settings.Problem{Where: p.layer.Name, What: fmt.Sprintf(format, args...), Gravity: gravity})
}

func (p *configParser) lose(event string, err error) {
	if event == PreToolUse || event == PermissionRequest {
		p.report(settings.Fatal, "a %s hook cannot run, and may be a guard: %v", event, err)
	} else {
		p.report(settings.Warning, "a %s hook is skipped: %v", event, err)
	}
}

func oneOrMany(value codec.Raw) []codec.Raw {
	var list []codec.Raw
	if codec.Decode(value, &list) != nil {
		return []codec.Raw{value}
	}
	return list
}

func (p *configParser) group(event string, raw codec.Raw) {
	var group struct {
		Matcher string    `json:"matcher"`
		Hooks   codec.Raw `json:"hooks"`
	}
	if err := codec.Decode(raw, &group); err != nil {
		p.lose(event, codec.Explain(err))
		return
	}
	t, _ := traitsOf(event)
	matcher, err := parseMatcher(group.Matcher, t)
	if err != nil {
		p.lose(event, err)
		return
	}
	p.checkMatcher(event, matcher, t)
	keys := handlerKeys
	if group.Hooks == nil { // the handler was written in the group's place
		group.Hooks, keys = raw, keys+" matcher"
	} else {
		p.checkKeys(event, raw, "matcher hooks")
	}
	for _, raw := range oneOrMany(group.Hooks) {
		h := &Handler{Event: event, Matcher: matcher, Source: p.layer.Name}
		if err := cmp.Or(codec.Explain(codec.Decode(raw, h)), p.complete(h, t)); err != nil {
			p.lose(event, err)
		} else {
			p.checkKeys(event, raw, keys)
			p.checkCondition(h)
			p.checkOnFailure(h)
			p.handlers = append(p.handlers, h)
		}
	}
}

func (p *configParser) complete(h *Handler, t traits) error {
	if h.Type == "" && h.Command != "" {
		h.Type = "command"
	}
	address, _ := url.Parse(h.URL)
	switch {
	case runnerFor(h.Type) == nil:
		return fmt.Errorf("its type is %q, and goppi runs command, http and prompt hooks", h.Type)
	case h.Type == "command" && text.Blank(h.Command), h.Type == "prompt" && text.Blank(h.Prompt):
		return fmt.Errorf("it has no %s", h.Type)
	case h.Type == "http" && (address == nil || address.Host == "" || !strings.HasPrefix(address.Scheme, "http")):
		return errors.New("its url is not an http or https URL")
	case h.Type == "prompt" && !t.takesPrompt, h.Type == "http" && (h.Event == SessionStart || h.Event == Setup):
		return fmt.Errorf("this event takes no %s hook", h.Type)
	case h.If != "" && !t.aboutTool:
		return errors.New(`"if" matches only tool calls, so it would never run`)
	}
	const longestInSeconds = 3600
	if h.Timeout > longestInSeconds {
		p.report(settings.Remark, "the timeout of the %s is in seconds, but %g is read as milliseconds", h, h.Timeout)
		h.Timeout = min(h.Timeout/1000, longestInSeconds)
	}
	if h.Async = h.Async || h.AsyncRewake; h.If == "" {
		return nil
	}
	var err error
	if h.condition, err = permission.ParseRule(h.If, permission.Ask, permission.Source{Anchor: p.layer.Anchor}); h.condition == nil {
		return fmt.Errorf("if %q: %w", h.If, err)
	}
	return nil
}
