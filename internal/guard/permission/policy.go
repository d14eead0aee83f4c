package permission

import (
	"fmt"
	"slices"
	"strings"
)

// A Mode says what runs without asking.
type Mode string

// The modes.
const (
	Default     Mode = "default"
	AcceptEdits Mode = "acceptEdits"
	DontAsk     Mode = "dontAsk"
	Bypass      Mode = "bypassPermissions"
)

// ParseMode reads a mode's name.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(name); mode {
	case "", "manual":
		return Default, nil
	case Default, AcceptEdits, DontAsk, Bypass:
		return mode, nil
	}
	return "", fmt.Errorf("permission mode %q: want default, acceptEdits, dontAsk or bypassPermissions", name)
}

// A Verdict is what may happen to a call.
type Verdict int

// The verdicts, from the most lenient.
const (
	Allow Verdict = iota
	Ask
	Deny
)

// A Decision is a verdict and its reason.
type Decision struct {
	Verdict Verdict
	Reason  string
}

// Refusal is what the model is told of a call that did not get permission.
func (d Decision) Refusal() string {
	if d.Verdict == Ask {
		return "Not run: " + d.Reason + ", and nobody is here to approve it. Do what you can without it, and say what needs approval."
	}
	return "Not run: " + d.Reason + ". Do not try to get around this."
}

// A Policy is a session's rights.
type Policy struct {
	Mode             Mode
	Allow, Ask, Deny []string // tools, by name
	// Dirs are the working folders, and Readable further ones to read in. All
	// have their links resolved.
	Dirs, Readable []string
}

// CurrentName maps a tool's former name to its present one.
func CurrentName(name string) string {
	switch name {
	case "KillShell", "KillBash":
		return "TaskStop"
	case "Task":
		return "Agent"
	}
	return name
}

func names(list []string, tool string) bool {
	return slices.ContainsFunc(list, func(rule string) bool {
		rule = strings.TrimSuffix(rule, "(*)")
		return rule == "*" || CurrentName(rule) == tool
	})
}

// Hides reports whether a tool is denied outright, and so not offered at all.
func (p *Policy) Hides(tool string) bool { return names(p.Deny, tool) }

// Decide judges one call.
func (p *Policy) Decide(tool string, e Effects) Decision {
	if p.Hides(tool) {
		return Decision{Deny, tool + " is denied"}
	}
	reason := p.needsApproval(tool, e)
	switch {
	case reason == "":
		return Decision{Verdict: Allow}
	case p.Mode == DontAsk:
		return Decision{Deny, reason + ", and the mode is dontAsk"}
	}
	return Decision{Ask, reason}
}

func (p *Policy) needsApproval(tool string, e Effects) string {
	if names(p.Ask, tool) {
		return "a rule asks before every use of " + tool
	}
	if p.Mode == Bypass {
		return ""
	}
	if i := slices.IndexFunc(e.Writes, protected); i >= 0 {
		return "changing " + e.Writes[i] + ", a protected path, needs approval"
	}
	if names(p.Allow, tool) {
		return ""
	}
	if e.Command != "" {
		return "running a command needs approval"
	}
	for _, path := range e.Writes {
		if p.Mode != AcceptEdits || !p.Inside(path) {
			return "changing " + path + " needs approval"
		}
	}
	for _, path := range e.Reads {
		if !p.Inside(path) && !within(Resolve(path), p.Readable) {
			return "reading " + path + ", outside the working folders, needs approval"
		}
	}
	return ""
}

// Inside reports whether path, once its links are followed, is in a working folder.
func (p *Policy) Inside(path string) bool { return within(Resolve(path), p.Dirs) }
