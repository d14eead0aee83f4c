package permission

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"goppi/internal/guard/command"
)

// A commandPattern is the inside of Bash(...).
type commandPattern struct {
	pieces []string // split at the stars
	bare   string   // what a sole final " *" also matches
	// words are those before the first star. If partial, the last one goes on into it.
	words   []string
	partial bool
}

func parseCommandPattern(text string) (*commandPattern, error) {
	if prefix, ok := strings.CutSuffix(text, ":*"); ok {
		text = strings.TrimSpace(prefix) + " *"
	}
	p := &commandPattern{pieces: strings.Split(strings.ReplaceAll(text, `\*`, "\x00"), "*")}
	for i, piece := range p.pieces {
		p.pieces[i] = strings.ReplaceAll(piece, "\x00", "*")
	}
	head := p.pieces[0]
	if len(p.pieces) == 2 && p.pieces[1] == "" && strings.HasSuffix(head, " ") {
		p.bare = strings.TrimSpace(head)
	}
	p.words, p.partial = strings.Fields(head), !p.exact() && !strings.HasSuffix(head, " ")
	for i, word := range p.words {
		p.words[i] = strings.Trim(word, `"'`)
	}
	if len(p.words) > 0 && slices.Contains([]string{"do", "done", "then", "else", "elif", "fi", "esac", "EOF"}, p.words[0]) {
		return nil, errors.New("it is a piece of a loop or a condition, not a command")
	}
	return p, nil
}

func (p *commandPattern) exact() bool { return len(p.pieces) == 1 }

func (p *commandPattern) matches(text string) bool {
	return text == p.bare && text != "" || wildcard(p.pieces, text)
}

func (p *commandPattern) allows(part *command.Part, spellings []string) bool {
	return slices.ContainsFunc(spellings, p.matches) && (p.exact() || !part.NeedsExactRule())
}

// program returns the name of the one program that the pattern is about, or "".
func (p *commandPattern) program() string {
	if len(p.words) == 0 || len(p.words) == 1 && p.partial || strings.Contains(p.words[0], "=") {
		return ""
	}
	return path.Base(p.words[0])
}

// broad reports whether the pattern lets any code run.
func (p *commandPattern) broad() bool {
	return !p.exact() && runsAnything(slices.DeleteFunc(slices.Clone(p.words), func(word string) bool {
		_, notDuration := strconv.ParseFloat(strings.TrimRight(word, "smh"), 64)
		return notDuration == nil || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
	}))
}

// runsAnything reports whether words leave it to those after them what code runs.
func runsAnything(words []string) bool {
	if len(words) == 0 {
		return true
	}
	const (
		wrappers     = "timeout nohup nice time command builtin noglob stdbuf eval exec env xargs sudo doas npx bunx pnpx uvx"
		interpreters = "python node deno bun ruby perl php lua tsx bash sh zsh fish pwsh osascript awk ssh"
		runners      = "npm pnpm yarn bun deno uv poetry pipenv cargo go make just bundle docker"
	)
	among := func(list string) bool {
		return slices.Contains(strings.Fields(list), strings.TrimRight(path.Base(words[0]), "0123456789."))
	}
	switch {
	case among(wrappers):
		return runsAnything(words[1:])
	case len(words) == 1:
		return among(interpreters) || among(runners)
	}
	return among(runners) && slices.Contains([]string{"run", "exec", "dlx", "x"}, words[1]) && runsAnything(words[2:])
}

// A certainty says how sure it is that a restriction matches.
type certainty int

const (
	no certainty = iota
	perhaps
	surely
)

// restricts is matches for deny and ask rules, which look past how a command is spelled.
func (p *commandPattern) restricts(part *command.Part, readings []string) certainty {
	switch {
	case slices.ContainsFunc(readings, p.matches):
		return surely
	case len(part.Core) == 0:
		return no
	case part.Program() == "":
		return perhaps
	case part.Program() != p.program():
		return no
	case p.rearranged(part.Arguments()), slices.ContainsFunc(readings, p.matchesStart), part.DefinesAlias():
		return perhaps
	}
	return no
}

// matchesStart reports whether a pattern with a star in the middle matches but
// for further arguments, as "git push * main" does "git push origin main --tags".
func (p *commandPattern) matchesStart(text string) bool {
	last := len(p.pieces) - 1
	return last > 0 && p.pieces[last] != "" && wildcard(append(p.pieces[:last:last], p.pieces[last]+" ", ""), text)
}

// rearranged reports whether args might say what the pattern says: with its
// flags elsewhere or joined otherwise, behind flags that take a value, or
// through a variable.
func (p *commandPattern) rearranged(args []command.Word) bool {
	var flags, operands []string
	for _, word := range p.words[1:] {
		if len(word) > 1 && word[0] == '-' {
			flags = append(flags, word)
		} else {
			operands = append(operands, word)
		}
	}
	if rest := strings.Join(p.pieces[1:], ""); strings.TrimSpace(rest) != "" {
		return false // what follows a star in the middle has no place to compare
	}
	unknown, extra := false, false
	for i, w := range args {
		switch {
		case len(operands) > 0 && w.MayBe(operands[0]):
			return true
		case w.MayBe("-"):
			unknown = true
		case w.IsFlag():
		case len(operands) > 0 && (sameOperand(w.Text, operands[0]) || len(operands) == 1 && p.partial && strings.HasPrefix(w.Text, operands[0])):
			operands = operands[1:]
		case i > 0 && args[i-1].IsFlag() && !strings.Contains(args[i-1].Text, "="): // perhaps its value
			extra = extra || len(operands) == 0
		case len(operands) > 0:
			return false
		default:
			extra = true
		}
	}
	missing := slices.ContainsFunc(flags, func(flag string) bool { return !hasFlag(p.program(), args, flag) })
	if p.exact() && (extra || len(flags) == 0 && len(args) > 0 && args[len(args)-1].IsFlag()) {
		return false
	}
	return len(operands) == 0 && (!missing || unknown)
}

func sameOperand(a, b string) bool { return a == b || b != "" && path.Clean(a) == path.Clean(b) }

// hasFlag also finds the letters of -rf among -f -r.
func hasFlag(program string, args []command.Word, flag string) bool {
	given := func(test func(string) bool) bool {
		return slices.ContainsFunc(args, func(w command.Word) bool { return w.IsFlag() && test(usualFlag(program, w.Text)) })
	}
	if flag = usualFlag(program, flag); strings.HasPrefix(flag, "--") {
		return given(func(text string) bool { return text == flag || strings.HasPrefix(text, flag+"=") })
	}
	return !strings.ContainsFunc(flag[1:], func(letter rune) bool {
		return !given(func(text string) bool { return text[1] != '-' && strings.ContainsRune(text, letter) })
	})
}

// usualFlag gives one spelling to the flags that are denied most often.
func usualFlag(program, flag string) string {
	switch {
	case flag == "--force" && (program == "rm" || program == "git"):
		return "-f"
	case program != "rm":
		return flag
	case flag == "--recursive":
		return "-r"
	}
	return strings.ReplaceAll(flag, "R", "r")
}
