package permission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/guard/command"
)

// allowed decides a call that nothing has restricted.
func (r *review) allowed() Decision {
	switch {
	case r.Mode == Bypass:
		return Decision{Verdict: Allow, Reason: "the mode is bypassPermissions"}
	case r.OptsOut: // rules and the read-only list cannot see all that the sandbox hides
		return Decision{Verdict: Ask, Reason: "running outside the sandbox needs approval"}
	case r.confined():
		return Decision{Verdict: Allow, Reason: "it runs in the sandbox"}
	}
	set, g := r.rules(Allow), grant{review: r}
	if i := slices.IndexFunc(set.tools, func(rule *Rule) bool { return rule.covers(r.Call) }); i >= 0 && (r.Mode != Plan || r.Command == "") {
		g.used = set.tools[i : i+1]
	} else if lacking := cmp.Or(g.paths(r.files[nil], r.Mode == AcceptEdits || r.Mode == Auto), g.script()); lacking != "" {
		return Decision{Verdict: Ask, Reason: lacking + " needs approval"}
	}
	reasons := make([]string, len(g.used))
	for i, rule := range g.used {
		reasons[i] = rule.String()
	}
	if len(reasons) > 0 {
		return Decision{Verdict: Allow, Reason: "it matches " + strings.Join(reasons, ", and "), Rules: g.used}
	}
	if g.edited {
		return Decision{Verdict: Allow, Reason: fmt.Sprintf("%s mode accepts edits in the working folders", r.Mode)}
	}
	return Decision{Verdict: Allow, Reason: "it only reads, in the working folders"}
}

// confined reports whether the sandbox stands in for a prompt.
func (r *review) confined() bool {
	return r.Sandboxed && r.TrustSandbox && r.Mode != Auto && r.Mode != Plan
}

// A grant collects what allows each piece of a call. Its methods return the
// first piece that nothing allows, in words, or "".
type grant struct {
	*review
	used   []*Rule
	edited bool // the mode allowed an edit
}

func (g *grant) use(rule *Rule) {
	if !slices.Contains(g.used, rule) {
		g.used = append(g.used, rule)
	}
}

func (g *grant) paths(files []access, acceptEdits bool) string {
	for _, a := range files {
		inside := a.inside(g.Dirs)
		if !a.write && (inside || within(a.real, g.Readable)) {
			continue
		}
		if a.write && inside && acceptEdits {
			g.edited = true
			continue
		}
		// The right to change includes the right to read, and must cover both names.
		rules := g.rules(Allow).edits()
		if !a.write {
			rules = slices.Concat(g.rules(Allow).reads(), rules)
		}
		rule := firstMatch(rules, a.real)
		switch {
		case rule != nil && firstMatch(rules, a.named) != nil && (!a.write || g.Mode != Plan):
			g.use(rule)
		case inside || a.named == "":
			return a.String()
		default:
			return a.String() + ", outside the working folders,"
		}
	}
	return ""
}

func (g *grant) script() string {
	if g.Command == "" {
		return ""
	}
	if g.Script == nil {
		return "running a command"
	}
	whole := strings.TrimSpace(g.Command)
	lacking := g.everyPart()
	if lacking != "" && g.Mode != Plan {
		for _, rule := range g.rules(Allow).allCommands {
			if rule.command.exact() && rule.command.pieces[0] == whole {
				g.used = []*Rule{rule}
				return ""
			}
		}
	}
	return lacking
}

func (g *grant) everyPart() string {
	if g.Script.Opaque != "" {
		return g.Script.Opaque + ", so the command"
	}
	acceptEdits := g.Mode == AcceptEdits
	for _, part := range g.Script.Parts {
		files := g.files[part]
		known := part.Class == command.Reads || part.Class == command.Edits && acceptEdits
		lacking := "`" + text.Line(part.String(), 200) + "`"
		if known {
			if lacking = g.paths(files, acceptEdits); lacking == "" {
				continue
			}
		}
		rule := g.ruleFor(part)
		if rule == nil {
			return lacking
		}
		// A rule lets a program change the files that it names in the working
		// folders. It reaches no further, and not to what the shell opens for it.
		var operands, redirected []access
		for i, f := range part.Files {
			if f.Redirect {
				redirected = append(redirected, files[i])
			} else if f.Word.Raw != command.More {
				operands = append(operands, files[i])
			}
		}
		if lacking := cmp.Or(g.paths(operands, true), g.paths(redirected, acceptEdits)); lacking != "" {
			return lacking
		}
		g.use(rule)
	}
	return ""
}

func (g *grant) ruleFor(part *command.Part) *Rule {
	if g.Mode == Plan {
		return nil
	}
	spellings := part.Spellings()
	for _, rule := range g.rules(Allow).about(part) {
		if rule.command.allows(part, spellings) {
			return rule
		}
	}
	return nil
}
