package permission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/guard/command"
)

// A Verdict is what may happen to a call.
type Verdict int

// The verdicts, from the most lenient.
const (
	Allow Verdict = iota
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"allow", "ask", "deny"}[v] }

// A Source is where rules were written.
type Source struct {
	Name   string // a file, or a flag
	Anchor string // the folder that a path with one leading slash starts from
}

// A Rule allows, holds back or denies the calls that it matches.
type Rule struct {
	Text    string
	Verdict Verdict
	Source  Source

	written string // the tool's name in Text
	tool    string
	content string // "" for every call
	// One of these is set if there is content that goppi's tools can match.
	command      *commandPattern
	path         *pathPattern
	input, value string
}

func (r *Rule) String() string {
	return fmt.Sprintf("the %s rule %s in %s", r.Verdict, r.Text, r.Source.Name)
}

// ErrMalformed marks a rule whose meaning cannot even be guessed.
var ErrMalformed = errors.New("write Tool or Tool(pattern)")

// ParseRule reads a rule. With a problem, the rule is nil if it can never take
// effect; but a restriction whose intent is plain is kept, and the problem says so.
func ParseRule(text string, verdict Verdict, source Source) (rule *Rule, problem error) {
	r := &Rule{Text: strings.TrimSpace(text), Verdict: verdict, Source: source}
	name, content, scoped := strings.Cut(r.Text, "(")
	content, closed := strings.CutSuffix(content, ")")
	mended := false
	if before, after, found := strings.Cut(name, ":"); found && !scoped {
		name, content, mended = before, strings.TrimSpace(after), true
	}
	if name = strings.TrimSpace(name); scoped && !closed || name == "" || strings.ContainsAny(name, " \t\n,)/") && !strings.HasPrefix(name, "mcp__") {
		return nil, ErrMalformed
	}
	r.content = strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(strings.TrimSpace(content))
	if r.content == "*" || r.content == ":*" {
		r.content = ""
	}
	r.written = CurrentName(name)
	misnamed, err := r.setTool(name)
	if err != nil {
		return nil, err
	}
	miswritten, err := r.setPattern()
	if err != nil {
		return nil, err
	}
	if !mended && !misnamed && !miswritten {
		return r, nil
	}
	meant := r.tool
	if r.content != "" {
		meant += "(" + r.content + ")"
	}
	if verdict == Allow {
		return nil, fmt.Errorf("it can never match; did you mean %s?", meant)
	}
	return r, fmt.Errorf("as written it could never match, so goppi reads it as %s; write that, for Claude Code too", meant)
}

func (r *Rule) setTool(name string) (mended bool, err error) {
	if rest, isMCP := strings.CutPrefix(name, "mcp__"); isMCP || strings.Contains(name, "*") {
		server, _, _ := strings.Cut(rest, "__")
		if r.Verdict == Allow && (!isMCP || strings.Contains(server, "*")) {
			return false, errors.New("an allow rule must name its tool, or its MCP server")
		}
		r.tool = strings.NewReplacer(".", "_", " ", "_").Replace(name)
		return false, nil
	}
	tool, known := KnownTool(CurrentName(name))
	r.tool, mended = tool, tool != CurrentName(name)
	if _, _, isInput := r.inputPattern(); r.content != "" && !isInput {
		switch tool { // only Read and Edit take paths
		case "Write", "NotebookEdit", "MultiEdit":
			r.tool, known, mended = "Edit", true, true
		case "Glob", "Grep", "LS", "NotebookRead":
			r.tool, known, mended = "Read", true, true
		}
	}
	switch {
	case known:
		return mended, nil
	case Retired(name):
		return false, ErrRetired
	}
	return false, fmt.Errorf("there is no tool named %s", name)
}

// ErrRetired marks a rule for a tool of the past, which does no harm.
var ErrRetired = errors.New("that tool no longer exists")

// inputPattern splits Tool(input:value).
func (r *Rule) inputPattern() (input, value string, ok bool) {
	input, value, ok = strings.Cut(r.content, ":")
	inputs := "offset limit pages replace_all pattern glob type output_mode multiline task_id"
	if r.tool == "Bash" {
		inputs = "description timeout run_in_background dangerouslyDisableSandbox"
	}
	builtIn := slices.Contains([]string{"Bash", "Read", "Edit", "Write", "Glob", "Grep", "TaskStop"}, r.tool)
	return input, strings.TrimSpace(value), ok && (!builtIn && input != "domain" || slices.Contains(strings.Fields(inputs), input))
}

func (r *Rule) setPattern() (mended bool, err error) {
	input, value, isInput := r.inputPattern()
	isProgram := r.tool == "Bash" && r.content == "timeout:*" // as well as an input
	if isInput && r.Verdict != Allow {
		r.input, r.value = input, value
	}
	switch isPath := r.tool == "Read" || r.tool == "Edit"; {
	case r.content == "", r.input != "" && !isProgram:
	case isInput && !isProgram && (isPath || r.tool == "Bash"):
		return false, errors.New("only deny and ask rules can match an input")
	case r.tool == "Bash":
		r.content, mended = strings.CutPrefix(r.content, "command:")
		if r.content == "*" && mended { // the builtin of that name
			r.content, mended = "command:*", false
		}
		r.command, err = parseCommandPattern(r.content)
	case isPath:
		bare := strings.TrimPrefix(strings.TrimPrefix(r.content, "file_path:"), "path:")
		if prefix, ok := strings.CutSuffix(bare, ":*"); ok {
			bare = prefix + "*"
		}
		r.content, mended = bare, bare != r.content
		r.path, err = parsePathPattern(r.content, r.Verdict)
	}
	return mended, err
}

// names reports whether the rule is about a tool.
func (r *Rule) names(tool string) bool {
	if strings.Contains(r.tool, "*") {
		return wildcard(strings.Split(r.tool, "*"), tool)
	}
	isServer := strings.HasPrefix(r.tool, "mcp__") && strings.Count(r.tool, "__") == 1
	return r.tool == tool || isServer && strings.HasPrefix(tool, r.tool+"__")
}

// Concerns reports whether the rule is written for a tool. A rule on paths
// reaches further, but a hook's condition does not.
func (r *Rule) Concerns(tool string) bool {
	return strings.EqualFold(r.written, tool) || r.path == nil && r.names(tool)
}

// covers reports whether the rule matches a call by its tool or by an input.
func (r *Rule) covers(c Call) bool {
	if !r.names(c.Tool) || r.input == "" {
		return r.content == "" && r.names(c.Tool)
	}
	var inputs map[string]codec.Raw
	_ = codec.Decode(c.Input, &inputs) // it has been validated
	value := string(inputs[r.input])
	switch inputs[r.input].Kind() {
	case '"':
		_ = codec.Decode(inputs[r.input], &value)
	case 0, '{', '[', 'n':
		return false
	}
	return wildcard(strings.Split(r.value, "*"), value)
}

// Allows reports whether an allow rule is written for one part of a command.
func (r *Rule) Allows(part *command.Part) bool {
	return r.content == "" || r.command != nil && r.command.allows(part, part.Spellings())
}

// Domain returns the host of a WebFetch(domain:host) rule, or "".
func (r *Rule) Domain() string {
	if host, ok := strings.CutPrefix(r.content, "domain:"); ok && r.tool == "WebFetch" {
		return strings.TrimSpace(host)
	}
	return ""
}

// Shadows reports whether r, a restriction, leaves the allow rule nothing to allow.
func (r *Rule) Shadows(allow *Rule) bool {
	if r.Verdict == Allow || allow.Verdict != Allow || r.input != "" || !r.names(allow.tool) {
		return false
	}
	return r.content == "" || r.content == allow.content ||
		r.command != nil && allow.command != nil && r.command.matches(strings.Join(allow.command.pieces, "\x00"))
}
