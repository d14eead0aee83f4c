package permission

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/guard/command"
)

// A review is the deciding of one call.
type review struct {
	*Policy
	Call
	files map[*command.Part][]access // under nil, those of the call itself
}

func (p *Policy) review(c Call) *review {
	r := &review{Policy: p, Call: c, files: map[*command.Part][]access{}}
	for _, path := range c.Reads {
		r.files[nil] = append(r.files[nil], newAccess(path, false))
	}
	for _, path := range c.Writes {
		r.files[nil] = append(r.files[nil], newAccess(path, true))
	}
	for _, part := range r.parts() {
		for _, f := range part.Files {
			a := access{shown: f.Word.Raw, write: f.Write, guesses: f.Guesses}
			if f.Path != "" {
				a = newAccess(f.Path, f.Write)
			}
			r.files[part] = append(r.files[part], a)
		}
	}
	return r
}

func (r *review) parts() []*command.Part {
	if r.Script == nil {
		return nil
	}
	return r.Script.All()
}

// accesses yields every path that the call names, in order.
func (r *review) accesses(yield func(access) bool) {
	for _, part := range append([]*command.Part{nil}, r.parts()...) {
		for _, a := range r.files[part] {
			if !yield(a) {
				return
			}
		}
	}
}

// Decide judges a call by the rules and the mode. Deny beats ask and ask beats
// allow, however specific each is.
func (p *Policy) Decide(c Call) Decision {
	r := p.review(c)
	for _, check := range []func() *Decision{r.denied, r.removesTooMuch, r.heldBack, r.keepsNotes, r.changesProtected} {
		if d := check(); d != nil {
			return *d
		}
	}
	return r.allowed()
}

// Matches reports whether any ask or deny rule matches a call, or might.
func (p *Policy) Matches(c Call) bool {
	r := p.review(c)
	_, asks := r.restriction(Ask)
	_, denies := r.restriction(Deny)
	return asks != no || denies != no
}

func (r *review) denied() *Decision {
	if rule, sure := r.restriction(Deny); sure == surely {
		return &Decision{Verdict: Deny, Reason: "it matches " + rule.String(), Rules: []*Rule{rule}}
	}
	if r.Mode == Plan && len(r.Writes) > 0 {
		return &Decision{Verdict: Deny, Reason: "in plan mode nothing may be changed"}
	}
	for a := range r.accesses {
		blocked := a.write && r.BlockOutsideWrites || !a.write && r.BlockOutsideReads && !within(a.real, r.Readable)
		if blocked && a.named != "" && !within(a.real, r.Dirs) {
			return &Decision{Verdict: Deny, Reason: a.String() + ", outside the working folders, is blocked by a setting"}
		}
	}
	return nil
}

func (r *review) removesTooMuch() *Decision {
	for _, part := range r.parts() {
		if i := slices.IndexFunc(part.Removals, r.critical); i >= 0 {
			reason := fmt.Sprintf("`%s` could remove %s, which always needs approval", part, part.Removals[i])
			return &Decision{Verdict: Ask, Reason: reason, Firm: true, Critical: true}
		}
	}
	return nil
}

func (r *review) heldBack() *Decision {
	for _, v := range []Verdict{Ask, Deny} {
		switch rule, sure := r.restriction(v); sure {
		case surely:
			return &Decision{Verdict: Ask, Reason: "it matches " + rule.String(), Rules: []*Rule{rule}, Firm: true}
		case perhaps:
			return &Decision{Verdict: Ask, Reason: "it cannot be told whether it matches " + rule.String(), Rules: []*Rule{rule}, Firm: true}
		}
	}
	return nil
}

// keepsNotes lets a file tool write a Markdown file right in the memory folder.
func (r *review) keepsNotes() *Decision {
	if r.Memory == "" || r.Command != "" || len(r.Writes) == 0 {
		return nil
	}
	for a := range r.accesses {
		if filepath.Dir(a.real) != r.Memory || filepath.Ext(a.real) != ".md" {
			return nil
		}
	}
	return &Decision{Verdict: Allow, Reason: "it is a note in the memory folder"}
}

func (r *review) changesProtected() *Decision {
	for a := range r.accesses {
		if r.Mode != Bypass && r.protects(a) {
			return &Decision{Verdict: Ask, Reason: a.String() + ", a protected path, needs approval", Protected: true}
		}
	}
	return nil
}

// restriction returns the ask or deny rule that matches most surely.
func (r *review) restriction(v Verdict) (*Rule, certainty) {
	set := r.rules(v)
	for _, rule := range set.tools {
		// The sandbox answers a rule that asks about every command.
		if rule.covers(r.Call) && (v == Deny || rule.input != "" || !r.confined()) {
			return rule, surely
		}
	}
	for a := range r.accesses {
		if rule := set.restrictingPath(a, v); rule != nil {
			return rule, surely
		}
	}
	if r.Script != nil && len(set.allCommands) > 0 {
		if rule, sure := set.restrictingCommand(r.Script); sure != no {
			return rule, sure
		}
	}
	for a := range r.accesses {
		for _, path := range a.guesses {
			if rule := set.restrictingPath(newAccess(path, a.write), v); path != "" && rule != nil {
				return rule, perhaps
			}
		}
	}
	return nil, no
}

// restrictingPath needs only one of a path's two names to match. What may not
// be read may not be changed either.
func (set *ruleSet) restrictingPath(a access, v Verdict) *Rule {
	var lists [][]pathRule
	if a.write {
		lists = append(lists, set.edits())
	}
	if !a.write || v == Deny {
		lists = append(lists, set.reads())
	}
	for _, rules := range lists {
		for _, path := range slices.Compact([]string{a.named, a.real}) {
			if rule := firstMatch(rules, path); rule != nil {
				return rule
			}
		}
	}
	return nil
}

func (set *ruleSet) restrictingCommand(script *command.Script) (found *Rule, best certainty) {
	if script.Blind {
		found, best = set.allCommands[0], perhaps
	}
	for _, rule := range set.compound { // such as "curl * | sh"
		if rule.command.matches(strings.TrimSpace(script.Text)) {
			return rule, surely
		}
	}
	for _, part := range script.All() {
		readings, candidates := part.Readings(), set.allCommands
		if part.Program() != "" {
			candidates = set.about(part)
		}
		for _, rule := range candidates {
			if sure := rule.command.restricts(part, readings); sure == surely {
				return rule, sure
			} else if sure > best {
				found, best = rule, sure
			}
		}
	}
	return found, best
}

// about returns the command rules that could match a part.
func (set *ruleSet) about(part *command.Part) []*Rule {
	rules := slices.Concat(set.commands[""], set.commands[part.Program()])
	if len(part.Core) > 0 && part.Args[0] != part.Core[0] {
		rules = append(rules, set.commands[part.Args[0].Text]...) // a wrapper
	}
	return rules
}
