package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/guard/command"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
)

const maxSuggestedRules = 5

// suggest returns the update after which a call would not be asked about again,
// if there is a modest one. It is tried before it is offered.
func suggest(p *permission.Policy, c permission.Call) []hook.Update {
	trial := permission.Policy{Mode: p.Mode, Rules: slices.Clone(p.Rules), Home: p.Home, Dirs: p.Dirs, Readable: p.Readable, Protected: p.Protected}
	var u hook.Update
	switch {
	case c.Script != nil:
		u = hook.Update{Type: "addRules", Behavior: "allow", Destination: "localSettings"}
		for _, part := range c.Script.Parts {
			proposed := hook.UpdateRule{Tool: c.Tool, Content: shortPattern(part)}
			if part.Class == command.Reads || proposed.Content == "" || slices.Contains(u.Rules, proposed) {
				continue
			}
			if rule, err := CheckRule(c.Tool+"("+proposed.Content+")", u.Behavior); err == nil {
				u.Rules, trial.Rules = append(u.Rules, proposed), append(trial.Rules, rule)
			}
		}
	case len(c.Writes) > 0 && p.Mode == permission.Default:
		u, trial.Mode = hook.Update{Type: "setMode", Mode: string(permission.AcceptEdits), Destination: "session"}, permission.AcceptEdits
	case len(c.Reads) > 0:
		folder := permission.Resolve(c.Reads[0])
		if c.Tool == "Read" {
			folder = filepath.Dir(folder)
		}
		u, trial.Dirs = hook.Update{Type: "addDirectories", Directories: []string{folder}, Destination: "session"}, append(slices.Clip(p.Dirs), folder)
	}
	if u.Type == "" || len(u.Rules) > maxSuggestedRules || trial.Decide(c).Verdict != permission.Allow {
		return nil
	}
	return []hook.Update{u}
}

// shortPattern returns "program subcommand *" or, for a command with no
// subcommand, all of it if it is short. A commit message is no use in a rule.
func shortPattern(part *command.Part) string {
	words := part.Core
	isName := func(w command.Word) bool {
		return w.Known() && w.Text != "" && !w.IsFlag() && strings.Trim(w.Text, "abcdefghijklmnopqrstuvwxyz0123456789:_-") == ""
	}
	length := 2
	if len(words) > 2 && slices.Contains([]string{"run", "exec", "compose"}, words[1].Text) {
		length = 3
	}
	if len(words) >= length && words[0].Known() && !slices.ContainsFunc(words[1:length], func(w command.Word) bool { return !isName(w) }) && len(part.Files) == 0 {
		return command.Join(words[:length]) + " *"
	}
	if whole := part.String(); len(words) > 0 && len(whole) <= 80 && !strings.ContainsAny(whole, "\n*") {
		return whole
	}
	return ""
}
