package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// classify fills in a part's class and the files that its arguments name.
func (p *parser) classify(part *Part, at place) {
	if len(part.Args) == 0 {
		if !slices.ContainsFunc(part.Env, func(w Word) bool { return !scratchVariable(w) && !harmlessAssignment(w) }) {
			part.Class = Reads
		}
		return
	}
	program, args := part.Program(), part.Core[1:]
	switch program {
	case "git":
		part.Class = p.git(part, args, at)
	case "sed":
		part.Class = p.sed(part, args, at)
	case "find":
		part.Class = p.find(part, args, at)
	case "dd":
		p.dd(part, args, at)
	default:
		if u, ok := usageOf(program); ok {
			part.Class = p.general(part, u, at)
		} else if reportsOnly(program, args) {
			part.Class = Reads
		}
	}
	// "./ls" is not ls; and an unknown argument may be any flag or file.
	if program != part.Core[0].Text || slices.ContainsFunc(part.Env, func(w Word) bool { return !harmlessAssignment(w) }) ||
		slices.ContainsFunc(args, func(w Word) bool { return w.Dynamic && (!w.numeric || program != "echo") }) {
		part.Class = Unknown
	}
}

func (p *parser) read(part *Part, words []Word, at place) {
	for _, w := range words {
		part.Files = append(part.Files, p.files(w, at)...)
	}
}

func (p *parser) write(part *Part, words []Word, at place) {
	for _, w := range words {
		for _, f := range p.files(w, at) {
			f.Write = true
			part.Files = append(part.Files, f)
		}
	}
}

// outputs takes in the files that --output names, and -o if short is set.
func (p *parser) outputs(part *Part, short bool, at place) {
	for i, w := range part.Core {
		value, found := strings.CutPrefix(w.Text, "--output=")
		if short && w.IsFlag() && w.Text[1] != '-' {
			_, value, found = strings.Cut(w.Text, "o")
		}
		switch apart := w.Text == "--output" || found && value == "" && !w.Dynamic; {
		case apart && i+1 < len(part.Core):
			w = part.Core[i+1]
		case found && !apart:
			w.Text, w.guess = value, strings.TrimPrefix(w.guess, strings.TrimSuffix(w.Text, value))
		default:
			continue
		}
		for _, f := range p.files(w, at) {
			f.Write, f.Redirect = true, true
			part.Files = append(part.Files, f)
		}
	}
}

// readIfFiles is for words that are paths only if there is such a file.
func (p *parser) readIfFiles(part *Part, words []Word, at place) {
	for _, w := range words {
		for _, f := range p.files(w, at) {
			if info, err := os.Stat(f.Path); err == nil && (!info.IsDir() || len(w.Text) > 1) {
				part.Files = append(part.Files, f)
			}
		}
	}
}

func (p *parser) general(part *Part, u usage, at place) Class {
	program, args := part.Program(), part.Core[1:]
	if u.operands == ignores {
		// With -v these take a variable's name, whose subscript is run as code.
		if program != "echo" && slices.ContainsFunc(args, func(w Word) bool {
			return strings.HasPrefix(w.Text, "-v") || w.Text == "-R" || w.Glob && program != "expr"
		}) {
			return Unknown
		}
		return Reads
	}
	a := u.sort(args)
	p.read(part, a.files, at)
	if u.operands != patternThenReads || !a.has("-e") { // a pattern may well name a file
		p.readIfFiles(part, a.values, at)
	}
	if p.operands(part, u, a, at); strings.Contains(u.unsafe, "o") {
		p.outputs(part, true, at)
	}
	switch {
	case a.unsafe, u.maxOperands > 0 && (len(a.operands) > u.maxOperands || slices.ContainsFunc(args, isGlob)),
		u.unsafe != "" && slices.ContainsFunc(args, mayBeFlag),
		program == "cd" && (len(args) != 1 || !args[0].Known() || strings.HasPrefix(args[0].Text, "-")),
		program == "jq" && slices.ContainsFunc(args, jqReaches):
		return Unknown
	}
	return u.class
}

func isGlob(w Word) bool { return w.Glob }

// mayBeFlag reports whether a glob could match a file whose name is a flag.
func mayBeFlag(w Word) bool { return w.Glob && strings.IndexAny(w.Text, "*?[-") == 0 }

// jqReaches reports whether a filter can read the environment or other files.
func jqReaches(w Word) bool {
	words := strings.FieldsFunc(w.Text, func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		name, _, _ := strings.Cut(word, ".")
		return name == "env" || name == "ENV" || name == "import" || name == "include"
	})
}

func (p *parser) operands(part *Part, u usage, a arguments, at place) {
	words := a.operands
	switch u.operands {
	case patternThenReads:
		if len(words) > 0 && !words[0].Glob && !a.has("-e", "-f", "--regexp", "--file", "--files") {
			words = words[1:]
		}
		fallthrough
	case reads:
		recurses := strings.HasSuffix(part.Program(), "grep") && a.has("-r", "-R", "-d", "--recursive", "--dereference-recursive", "--directories")
		if len(words) == 0 && (recurses || slices.Contains([]string{"ls", "du", "tree", "rg"}, part.Program())) {
			words = []Word{literal(".")}
		}
		p.read(part, words, at)
	case copies:
		if len(words) > 0 {
			last := len(words) - 1
			p.read(part, words[:last], at)
			p.write(part, append(words[last:len(words):len(words)], landings(words[:last], words[last])...), at)
			if part.Program() == "cp" {
				p.copiedFiles(part, words[:last], words[last], a.has("-T", "--no-target-directory"), at)
			}
		}
	case writes:
		p.write(part, words, at)
	case removes:
		p.write(part, words, at)
		p.worstCases(part, words, a.has("-r", "-R", "--recursive"), at)
	}
	// After these, a path may lead somewhere else than it does now.
	if program := part.Program(); len(words) > 0 && (program == "ln" || program == "mv" || program == "cp" && len(a.flags) > 0) {
		last := words[len(words)-1]
		for _, w := range append(landings(words[:len(words)-1], last), last, literal(filepath.Base(last.Text))) {
			for _, path := range absolute(w.Text, at) {
				p.relinked = append(p.relinked, filepath.Clean(path))
			}
		}
	}
}

// landings returns where sources end up if target is a folder.
func landings(sources []Word, target Word) []Word {
	words := make([]Word, len(sources))
	for i, source := range sources {
		words[i] = target
		words[i].Text += "/" + filepath.Base(source.Text)
		words[i].Dynamic = target.Dynamic || !source.Known() && strings.HasPrefix(filepath.Base(source.Text), ".")
	}
	return words
}

func (p *parser) worstCases(part *Part, words []Word, recursive bool, at place) {
	for _, w := range words {
		guess := w.guess
		if w.substituted && recursive && guess == "" {
			guess = "/"
		}
		if guess == "" || w.Dynamic && w.Text == guess && strings.Count(guess, "/") == 1 && !w.Glob && !exists(guess) {
			continue // as in $dir/build, where an empty variable does no harm
		}
		part.Removals = append(part.Removals, absolute(guess, at)...)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// reportsOnly is for programs that are harmless only with certain arguments.
func reportsOnly(program string, args []Word) bool {
	all := Join(args)
	only := func(allowed ...string) bool {
		return !slices.ContainsFunc(args, func(w Word) bool { return !slices.Contains(allowed, w.Text) })
	}
	switch program {
	case "node", "python", "python3":
		return all == "--version" || program == "node" && all == "-v"
	case "hostname":
		return only("-f", "-s", "-d", "-i", "-I")
	case "date": // an operand without "+" sets the clock
		a := usage{values: "dI", unsafe: "sfr", unsafeLong: "set file reference"}.sort(args)
		return !a.unsafe && !slices.ContainsFunc(a.operands, func(w Word) bool { return !strings.HasPrefix(w.Text, "+") })
	case "ps": // "e" without a dash, and -E, show environments
		a := usage{values: "opuUC", unsafe: "E"}.sort(args)
		return !a.unsafe && !strings.Contains(all, "environ") && !slices.ContainsFunc(a.operands, func(w Word) bool { return w.Glob || strings.Contains(w.Text, "e") })
	case "docker":
		a := usage{unsafe: "H", unsafeLong: "host context config"}.sort(args)
		return len(args) > 0 && slices.Contains([]string{"ps", "images", "logs", "inspect"}, args[0].Text) && !a.unsafe && !slices.ContainsFunc(args, isGlob)
	}
	return false
}

func findActs(w Word) bool {
	return slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir", "-delete", "-fls", "-files0-from"}, w.Text) || strings.HasPrefix(w.Text, "-fprint")
}

func (p *parser) find(part *Part, args []Word, at place) Class {
	roots := slices.DeleteFunc(slices.Clone(args), func(w Word) bool { return slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "--"}, w.Text) })
	if end := slices.IndexFunc(roots, func(w Word) bool { return w.IsFlag() || w.Text == "(" || w.Text == "!" }); end >= 0 {
		roots = roots[:end]
	}
	if len(roots) == 0 {
		roots = []Word{literal(".")}
	}
	if p.read(part, roots, at); slices.ContainsFunc(args, func(w Word) bool { return w.Text == "-delete" }) {
		p.write(part, roots, at)
	}
	if slices.ContainsFunc(args, func(w Word) bool {
		return findActs(w) || w.Glob || slices.Contains([]string{"-f", "-D", "-L", "-follow"}, w.Text) || strings.HasPrefix(w.Text, "-O")
	}) {
		return Unknown
	}
	return Reads
}

func (p *parser) dd(part *Part, args []Word, at place) {
	for _, w := range args {
		name, path, _ := strings.Cut(w.Text, "=")
		switch w.Text = path; name {
		case "if":
			p.read(part, []Word{w}, at)
		case "of":
			p.write(part, []Word{w}, at)
		}
	}
}
