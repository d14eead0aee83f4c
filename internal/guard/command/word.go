package command

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/git"
)

// A Word is one argument.
type Word struct {
	Raw  string // as written
	Text string // as the program gets it, if it is known
	// Dynamic words depend on a variable or a command, and may be many words.
	Dynamic bool
	Glob    bool

	start, end  string // what is known of a word that is not
	guess       string // Text, with the likeliest or most harmful values put in
	substituted bool   // it is one command substitution and nothing else
	splits      bool   // it may become several words
	numeric     bool   // all that is not known of it is numbers, such as $?
}

// Known reports whether the program gets exactly Text.
func (w Word) Known() bool { return !w.Dynamic && !w.Glob }

// MayBe reports whether a word that is not known could turn out to start with text.
func (w Word) MayBe(text string) bool {
	if w.Glob && !w.Dynamic {
		matched, _ := path.Match(w.Text, text)
		return matched && text != "-"
	}
	return w.Dynamic && strings.HasPrefix(text, w.start)
}

// IsFlag reports whether the word looks like an option.
func (w Word) IsFlag() bool { return len(w.Text) > 1 && w.Text[0] == '-' }

func literal(text string) Word { return Word{Raw: text, Text: text, guess: text} }

// More is how the arguments that xargs adds are written.
const More = "…"

func more() Word { return Word{Raw: More, Dynamic: true} }

func raw(words []Word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Raw
	}
	return strings.Join(texts, " ")
}

// Join returns words without their quoting, as far as they are known.
func Join(words []Word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		if texts[i] = w.Text; w.Dynamic {
			texts[i] = w.Raw
		}
	}
	return strings.Join(texts, " ")
}

func (p *parser) source(n syntax.Node) string {
	return p.text[min(int(n.Pos().Offset()), len(p.text)):min(int(n.End().Offset()), len(p.text))]
}

// word evaluates what it can of a word, and takes in the commands inside it.
func (p *parser) word(w *syntax.Word, at place) Word {
	if w == nil {
		return Word{}
	}
	b := wordBuilder{parser: p, at: at, Word: Word{Raw: p.source(w)}}
	for i, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && i == 0 && strings.HasPrefix(lit.Value, "~") {
			b.tilde(lit.Value, len(w.Parts) == 1)
		} else {
			b.part(part, false)
		}
	}
	b.Text, b.guess = b.known.String(), b.guessed.String()
	b.substituted = b.substituted && b.expansions == 1 && b.Text == ""
	b.numeric = b.numbers > 0 && b.numbers == b.expansions
	if b.splits = b.splits || b.Glob || b.inBraces; !b.Glob && !b.inBraces {
		b.end = b.Text[b.endsFrom:]
	}
	return b.Word
}

type wordBuilder struct {
	*parser
	Word
	at             place
	known, guessed strings.Builder
	expansions     int
	numbers        int // among them
	endsFrom       int // where in known the last one stands
	inBraces       bool
	inRange        bool // the last brace is still open
}

func (b *wordBuilder) add(text string) {
	b.known.WriteString(text)
	b.guessed.WriteString(text)
}

func (b *wordBuilder) unknown(guess string) {
	if !b.Dynamic && !b.inBraces {
		b.start = b.known.String()
	}
	b.Dynamic = true
	b.expansions++
	b.endsFrom = b.known.Len()
	b.guessed.WriteString(guess)
}

func (b *wordBuilder) tilde(lit string, whole bool) {
	if lit == "~" && whole || strings.HasPrefix(lit, "~/") {
		b.add(b.home)
	} else {
		b.unknown("~") // another user's home, or an earlier folder
	}
	b.unquoted(lit[1:])
}

func (b *wordBuilder) part(part syntax.WordPart, quoted bool) {
	switch part := part.(type) {
	case *syntax.Lit:
		if quoted {
			b.add(strings.NewReplacer("\\\n", "", `\$`, "$", "\\`", "`", `\"`, `"`, `\\`, `\`).Replace(part.Value))
		} else {
			b.unquoted(part.Value)
		}
	case *syntax.SglQuoted:
		if part.Dollar && strings.Contains(part.Value, `\`) {
			b.unknown(part.Value) // escapes can spell anything
		} else {
			b.add(part.Value)
		}
	case *syntax.DblQuoted:
		for _, inner := range part.Parts {
			b.part(inner, true)
		}
	case *syntax.ParamExp:
		b.splits = b.splits || !quoted || strings.Contains(b.source(part), "@")
		b.parameter(part, quoted)
	case *syntax.CmdSubst:
		b.statements(part.Stmts, b.at)
		b.substituted, b.splits = true, b.splits || !quoted
		b.unknown(b.likelyOutput(b.source(part)))
	case *syntax.ProcSubst:
		b.statements(part.Stmts, b.at)
		b.unknown("/dev/fd/63")
	case *syntax.ArithmExp:
		b.arithmetic(part, b.at)
		b.unknown("0")
	default:
		b.obscure(part, b.at, "it has a pattern that shells read differently")
		b.unknown("")
	}
}

// likelyOutput knows the substitutions that stand for a folder.
func (b *wordBuilder) likelyOutput(source string) string {
	switch top := strings.Contains(source, "--show-toplevel"); {
	case len(b.at.dirs) == 0 || !top && !strings.Contains(source, "pwd"):
		return ""
	case top:
		if repo, ok := git.Find(b.at.dirs[0]); ok {
			return repo.Root
		}
	}
	return b.at.dirs[0]
}

func (b *wordBuilder) unquoted(text string) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\n' {
				b.add(text[i : i+1])
			}
			continue
		case c == '*' || c == '?' || c == '[' && len(b.Raw) > 1:
			b.Glob = true
		case c == '{':
			if !b.Dynamic && !b.inBraces {
				b.start = b.known.String()
			}
			b.inBraces, b.inRange = true, true
		case c == '}': // @{u}.. is no range, though {a},b} is a list
			b.inRange = false
		case b.inBraces && c == ',', b.inRange && strings.HasPrefix(text[i:], ".."):
			b.Dynamic = true
		}
		b.add(text[i : i+1])
	}
}

func (b *wordBuilder) parameter(e *syntax.ParamExp, quoted bool) {
	// Subscripts, offsets, indirection and @P all evaluate a variable's content as code.
	evaluates := e.Exp != nil && slices.Contains([]syntax.ParExpOperator{syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps}, e.Exp.Op)
	if e.Param == nil || e.Excl || e.Index != nil || e.Slice != nil || evaluates {
		b.obscure(e, b.at, "it has an expansion that can run code")
		b.unknown("")
		return
	}
	guess := b.variables[e.Param.Value]
	switch {
	case e.Repl != nil:
		b.word(e.Repl.Orig, b.at)
		b.word(e.Repl.With, b.at)
	case e.Exp != nil:
		fallback := b.word(e.Exp.Word, b.at)
		if guess == "" && e.Exp.Op == syntax.ErrorUnsetOrNull {
			guess = "/not/empty"
		} else if guess == "" && e.Exp.Op == syntax.DefaultUnsetOrNull {
			guess = fallback.guess
		}
	case e.Length:
	case e.Param.Value == "?":
		b.numbers++
	case e.Param.Value == "HOME" && guess == "" && (quoted || !strings.ContainsAny(b.home, " \t*?[")):
		b.add(b.home)
		return
	case e.Param.Value == "PWD" && len(b.at.dirs) > 0:
		guess = b.at.dirs[0]
	}
	b.unknown(guess)
}
