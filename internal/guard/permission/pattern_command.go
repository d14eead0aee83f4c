package permission

import (
	"errors"
	"path"
	"slices"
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
	if p.exact() {
		return false
	}
	operands := slices.DeleteFunc(slices.Clone(p.words), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(operands) == 0 {
		return true
	}
	program := strings.TrimRight(path.Base(operands[0]), "0123456789.")
	const interpreters = "python node deno bun ruby perl php lua tsx bash sh zsh fish pwsh osascript awk eval exec env xargs sudo ssh npx bunx pnpx uvx"
	const runners = "npm pnpm yarn bun deno uv poetry pipenv cargo go make just bundle docker"
	return len(operands) == 1 && slices.Contains(strings.Fields(interpreters+" "+runners), program) ||
		len(operands) == 2 && slices.Contains(strings.Fields(runners), program) && slices.Contains([]string{"run", "exec", "dlx", "x"}, operands[1])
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
	case p.rearranged(part.Core[1:]), part.Program() == "git" && strings.Contains(command.Join(part.Core), "alias."):
		return perhaps
	}
	return no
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
	missing := slices.ContainsFunc(flags, func(flag string) bool { return !hasFlag(args, flag) })
	if p.exact() && (extra || len(flags) == 0 && len(args) > 0 && args[len(args)-1].IsFlag()) {
		return false
	}
	return len(operands) == 0 && (!missing || unknown)
}

func sameOperand(a, b string) bool { return a == b || b != "" && path.Clean(a) == path.Clean(b) }

// hasFlag also finds the letters of -rf among -f -r.
func hasFlag(args []command.Word, flag string) bool {
	given := func(test func(string) bool) bool {
		return slices.ContainsFunc(args, func(w command.Word) bool { return w.IsFlag() && test(w.Text) })
	}
	if strings.HasPrefix(flag, "--") {
		return given(func(text string) bool { return text == flag || strings.HasPrefix(text, flag+"=") })
	}
	return !strings.ContainsFunc(flag[1:], func(letter rune) bool {
		return !given(func(text string) bool { return text[1] != '-' && strings.ContainsRune(text, letter) })
	})
}
