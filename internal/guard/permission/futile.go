package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/guard/command"
)

// Futile says why an allow rule cannot approve what it names, or is empty.
func (p *Policy) Futile(r *Rule) string {
	switch {
	case r.Verdict != Allow:
	case r.command != nil && !r.command.exact():
		return p.futileCommand(r)
	case r.path != nil && r.tool == "Edit":
		l := p.locate(r).locations
		if len(l) == 0 {
			break
		}
		if path := filepath.Join(l[0].base, l[0].glob); p.protects(access{named: path, write: true}) && !strings.Contains(path, "/.claude/worktrees") {
			return "no rule approves a change to a protected path"
		}
	}
	return ""
}

// futileCommand tries a rule on a command that is made from it.
func (p *Policy) futileCommand(r *Rule) string {
	const apart = "a rule with a wildcard is matched against each simple command by itself"
	script := command.Parse(strings.Join(r.command.pieces, "x"), p.Dirs[0], p.Home)
	switch {
	case len(r.command.words) > 0 && slices.Contains([]string{"for", "while", "until", "if", "case"}, r.command.words[0]):
		return apart
	case len(script.Parts) == 0, slices.ContainsFunc(script.Parts, r.Allows):
		return ""
	case slices.ContainsFunc(script.Parts, (*command.Part).NeedsExactRule):
		return "this command needs a rule without a wildcard"
	}
	return apart
}
