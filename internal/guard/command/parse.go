package command

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/text"
)

const (
	maxDepth = 200  // of nesting, counting shells within shells
	maxParts = 5000 // commands in all
	maxDirs  = 8    // folders that one part may run in
)

// Parse takes apart a command that would start in dir.
func Parse(text, dir, home string) *Script {
	p := parser{script: &Script{Text: text}, origin: dir, home: home, variables: map[string]string{}}
	p.parse(text, place{dirs: []string{dir}})
	return p.script
}

type parser struct {
	script    *Script
	text      string // what is being parsed, which for an inner shell is not script.Text
	origin    string // the folder that the script starts in
	home      string
	inner     bool
	depth     int
	parsed    int               // bytes, those of inner shells included
	listed    int               // names that globs have been matched against
	variables map[string]string // as the script last set them
	relinked  []string          // paths whose meaning an earlier part changes
}

// A place is where the shell may be.
type place struct {
	dirs   []string // nil if unknown
	moved  bool
	likely []string // guesses, if dirs is nil
}

func (a place) or(b place) place {
	dirs := slices.Concat(a.dirs, b.dirs)
	slices.Sort(dirs)
	if dirs = slices.Compact(dirs); a.dirs == nil || b.dirs == nil || len(dirs) > maxDirs {
		return place{moved: a.moved || b.moved, likely: few(slices.Concat(dirs, a.likely, b.likely))}
	}
	return place{dirs: dirs, moved: a.moved || b.moved}
}

func (p *parser) giveUp(reason string) {
	p.script.Blind = true
	p.opaque(reason)
}

// opaque is not about inner commands: an allow rule covers only what is outside.
func (p *parser) opaque(reason string) {
	if p.script.Opaque == "" && !p.inner {
		p.script.Opaque = reason
	}
}

func (p *parser) parse(source string, at place) {
	switch p.parsed += len(source); {
	case len(source) > MaxLength || p.parsed > 2*MaxLength || text.NestsDeeper(source, 10*maxDepth):
		p.giveUp("it is too long to check")
		return
	case strings.Contains(source, "\r"): // the parser takes it for a space, and shells do not
		p.opaque("it has a carriage return")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		p.giveUp("it cannot be parsed (" + err.Error() + ")")
		return
	}
	outer := p.text
	p.text = source
	p.statements(file.Stmts, at)
	p.text = outer
}

// statements returns where the shell may be if the last one succeeds, and in any case.
func (p *parser) statements(list []*syntax.Stmt, at place) (success, always place) {
	success = at
	for _, s := range list {
		success, at = p.statement(s, at)
	}
	return success, at
}

func (p *parser) statement(s *syntax.Stmt, at place) (success, always place) {
	if p.depth++; p.depth > maxDepth || len(p.script.Parts)+len(p.script.Inner) > maxParts {
		p.giveUp("it has too many parts to check")
		return place{}, place{}
	}
	defer func() { p.depth-- }()
	call, simple := s.Cmd.(*syntax.CallExpr)
	files, input := p.redirections(s.Redirs, at)
	if simple {
		success = p.call(call, files, input, at)
		always = at.or(success)
	} else {
		if len(files) > 0 {
			p.add(&Part{Files: files}, at)
		}
		success, always = p.compound(s.Cmd, at)
	}
	switch {
	case s.Background || s.Coprocess || s.Disown:
		p.script.background = true
		return at, at
	case s.Negated:
		return always, always
	}
	return success, always
}

func (p *parser) compound(c syntax.Command, at place) (success, always place) {
	switch c := c.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return p.chain(c, at)
	case *syntax.Block:
		return p.statements(c.Stmts, at)
	case *syntax.Subshell:
		p.statements(c.Stmts, at)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return p.statement(c.Stmt, at)
		}
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			_, at = p.statements(slices.Concat(c.Cond, c.Then), at)
		}
	case *syntax.CaseClause:
		p.word(c.Word, at)
		for _, item := range c.Items {
			p.words(item.Patterns, at)
			_, at = p.statements(item.Stmts, at)
		}
	case *syntax.WhileClause:
		at = p.loop(slices.Concat(c.Cond, c.Do), at)
	case *syntax.ForClause:
		if each, ok := c.Loop.(*syntax.WordIter); ok {
			p.words(each.Items, at)
			p.variables[each.Name.Value] = "/not/empty"
			p.add(&Part{Env: []Word{{Raw: each.Name.Value + "=...", Text: each.Name.Value + "=", Dynamic: true}}}, at)
		} else {
			p.arithmetic(c.Loop, at)
		}
		at = p.loop(c.Do, at)
	case *syntax.DeclClause:
		p.add(&Part{Args: append([]Word{literal(c.Variant.Value)}, p.assignments(c.Args, at)...)}, at)
	case *syntax.TestClause:
		p.test(c.X, at)
	case *syntax.ArithmCmd, *syntax.LetClause:
		p.arithmetic(c, at)
	default:
		p.obscure(c, place{}, "it defines a function or a coprocess")
		at = place{moved: true}
	}
	return at, at
}

// chain follows a && b || c | d, which the parser nests to the left, without recursion.
func (p *parser) chain(c *syntax.BinaryCmd, at place) (success, always place) {
	links := []*syntax.BinaryCmd{c}
	for {
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || c.X.Negated || len(c.X.Redirs) > 0 {
			break
		}
		c, links = left, append(links, left)
	}
	success, always = p.statement(c.X, at)
	for _, link := range slices.Backward(links) {
		switch link.Op {
		case syntax.AndStmt:
			right, rightAlways := p.statement(link.Y, success)
			success, always = right, always.or(rightAlways)
		case syntax.OrStmt:
			right, rightAlways := p.statement(link.Y, always)
			success, always = success.or(right), always.or(rightAlways)
		default: // zsh runs the end of a pipe in the shell itself
			_, end := p.statement(link.Y, at)
			success, always = at.or(end), at.or(end)
		}
	}
	return success, always
}

// loop takes in a body. If that moves, its later rounds run who knows where.
func (p *parser) loop(body []*syntax.Stmt, at place) place {
	parts := len(p.script.Parts)
	if _, after := p.statements(body, at); slices.Equal(after.dirs, at.dirs) {
		return at
	}
	for _, part := range p.script.Parts[parts:] {
		for i, f := range part.Files {
			if !filepath.IsAbs(f.Word.Text) {
				part.Files[i].Path, part.Files[i].Guesses = "", append(f.Guesses, f.Path)
			}
		}
	}
	return place{moved: true}
}

func (p *parser) words(list []*syntax.Word, at place) []Word {
	words := make([]Word, len(list))
	for i, w := range list {
		words[i] = p.word(w, at)
	}
	return words
}

func (p *parser) assignments(list []*syntax.Assign, at place) []Word {
	var words []Word
	for _, a := range list {
		if a.Index != nil || a.Array != nil {
			p.obscure(a, at, "it sets an array")
		}
		w := p.word(a.Value, at)
		if a.Name != nil && !a.Naked {
			p.variables[a.Name.Value], w.Text, w.Glob = w.guess, a.Name.Value+"="+w.Text, false
		} else if a.Name != nil {
			w.Text = a.Name.Value
		}
		w.Raw = p.source(a)
		words = append(words, w)
	}
	return words
}

// obscure takes in the commands inside a construct that is not followed further.
func (p *parser) obscure(n syntax.Node, at place, reason string) {
	p.opaque(reason)
	syntax.Walk(n, func(inner syntax.Node) bool {
		s, ok := inner.(*syntax.Stmt)
		if ok {
			p.statement(s, at)
		}
		return !ok
	})
}

// arithmetic is safe only on numbers: a variable's content is evaluated as code.
func (p *parser) arithmetic(n syntax.Node, at place) {
	if strings.Trim(p.source(n), "$0123456789 +-*/%()<>") != "" || strings.ContainsAny(p.source(n)[1:], "$") {
		p.obscure(n, at, "it does arithmetic on variables, which can run code")
	}
}

func (p *parser) test(e syntax.TestExpr, at place) {
	switch e := e.(type) {
	case *syntax.Word:
		p.word(e, at)
	case *syntax.ParenTest:
		p.test(e.X, at)
	case *syntax.UnaryTest:
		if e.Op == syntax.TsVarSet || e.Op == syntax.TsRefVar {
			p.opaque("it tests a variable's name, which can run code")
		}
		p.test(e.X, at)
	case *syntax.BinaryTest:
		if slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, e.Op.String()) {
			p.arithmetic(e.X, at)
			p.arithmetic(e.Y, at)
		}
		p.test(e.X, at)
		p.test(e.Y, at)
	}
}
