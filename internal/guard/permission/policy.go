package permission

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"goppi/internal/base/codec"
)

// A Policy is a session's rights at one moment. It must not change once it has
// been used, and is then safe for concurrent use.
type Policy struct {
	Mode  Mode
	Rules []*Rule
	Home  string
	// Dirs are the working folders, the project's first. Readable are further
	// places to read in, and Protected further ones to guard. Their links are resolved.
	Dirs, Readable, Protected []string
	Memory                    string // the folder in which the model may keep notes without asking

	BlockOutsideReads, BlockOutsideWrites bool
	// TrustSandbox lets a confined command run without asking.
	TrustSandbox bool
	// JudgeAllCommands suspends every allow rule for commands in auto mode.
	JudgeAllCommands bool

	indexOnce sync.Once
	index     [Deny + 1]ruleSet
}

// A Call is what is decided on.
type Call struct {
	Tool  string
	Input codec.Raw
	Effects
}

// A Decision is a verdict and its reason.
type Decision struct {
	Verdict Verdict
	Reason  string
	Rules   []*Rule // that led to it
	// Firm is set when only the person, or a hook that stands in for them, can
	// approve; and Critical when not even such a hook can.
	Firm, Critical bool
	// Protected is set for a change that no rule or PreToolUse hook can allow.
	Protected bool
}

// A ruleSet is the rules of one verdict, sorted so that a call meets only
// those that could match it.
type ruleSet struct {
	tools       []*Rule
	commands    map[string][]*Rule // by program; "" for those that fit any
	allCommands []*Rule
	compound    []*Rule // those of them that span several commands
	reads       func() []pathRule
	edits       func() []pathRule
}

func (p *Policy) rules(v Verdict) *ruleSet {
	p.indexOnce.Do(func() {
		for verdict := range p.index {
			set := &p.index[verdict]
			set.commands = map[string][]*Rule{}
			set.reads, set.edits = p.pathRules(Verdict(verdict), "Read"), p.pathRules(Verdict(verdict), "Edit")
		}
		for _, r := range p.Rules {
			set := &p.index[r.Verdict]
			if p.Suspends(r) {
				continue
			}
			if r.content == "" || r.input != "" {
				set.tools = append(set.tools, r)
			}
			if r.command != nil {
				set.commands[r.command.program()] = append(set.commands[r.command.program()], r)
				if set.allCommands = append(set.allCommands, r); strings.ContainsAny(r.content, "|&;<>") {
					set.compound = append(set.compound, r)
				}
			}
		}
	})
	return &p.index[v]
}

// pathRules puts off following the rules' links until a path is judged.
func (p *Policy) pathRules(v Verdict, tool string) func() []pathRule {
	return sync.OnceValue(func() (located []pathRule) {
		for _, r := range p.Rules {
			if r.Verdict == v && r.tool == tool && r.path != nil {
				located = append(located, p.locate(r))
			}
		}
		return located
	})
}

// Suspends reports whether auto mode sets an allow rule aside, because through
// it any code could run unjudged.
func (p *Policy) Suspends(r *Rule) bool {
	if p.Mode != Auto || r.Verdict != Allow {
		return false
	}
	return r.tool == "Agent" || r.tool == "Monitor" || r.tool == "PowerShell" ||
		r.tool == "Bash" && (p.JudgeAllCommands || r.command == nil || r.command.broad())
}

// Hides reports whether a tool is denied outright, and so not offered at all.
func (p *Policy) Hides(tool string) bool {
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool { return r.Verdict == Deny && r.content == "" && r.input == "" && r.names(tool) })
}

// Inside reports whether path, once its links are followed, is in a working folder.
func (p *Policy) Inside(path string) bool { return within(Resolve(path), p.Dirs) }

// Conceals reports whether a search must leave a path out. It follows no links.
func (p *Policy) Conceals(path string) bool {
	return firstMatch(p.rules(Deny).reads(), path) != nil || firstMatch(p.rules(Ask).reads(), path) != nil
}

// Patterns returns the places that the Read or Edit rules of one verdict name,
// as absolute globs, for a sandbox.
func (p *Policy) Patterns(v Verdict, tool string) []string {
	rules := p.rules(v).reads()
	if tool == "Edit" {
		rules = p.rules(v).edits()
	}
	var globs []string
	for _, r := range rules {
		for _, l := range r.locations {
			if r.path.exempts {
				break
			}
			glob := filepath.Join(escape(l.exactBase), l.exactGlob)
			spellings := []string{glob}
			if v != Allow {
				spellings = append(spellings, norm.NFC.String(glob), norm.NFD.String(glob))
			}
			globs = append(globs, slices.Compact(spellings)...)
		}
	}
	return globs
}
