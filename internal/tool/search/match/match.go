// Package match finds the lines that a regular expression matches, many times
// faster than package regexp and with the same answers.
//
// A search has up to three stages, each far slower than the one before and far
// rarer: a fingerprint skips to the lines that could match, a lazy DFA decides
// whether they do, and regexp is asked only for the exact bounds of a match.
package match

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	maxPatternSize  = 32 << 10
	maxInstructions = 100_000
	maxSpanning     = 1 << 20 // matches in one text, in multiline mode
)

// Options say how a pattern is read.
type Options struct {
	IgnoreCase bool
	// Multiline lets a match span lines, and "." match a newline.
	Multiline bool
}

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	exact     *regexp.Regexp
	prog      *syntax.Prog
	filter    *fingerprint // nil if no part of the pattern is rare enough
	multiline bool
	seesCR    bool // CRLF is an ending like LF, unless the pattern asks for a CR
}

// Compile parses expr, in the syntax of package regexp.
func Compile(expr string, opts Options) (*Pattern, error) {
	if len(expr) > maxPatternSize {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d bytes", maxPatternSize)
	}
	if _, err := syntax.Parse(expr, syntax.Perl); err != nil { // before flags get into the message
		return nil, explain(err)
	}
	if opts.IgnoreCase {
		expr = "(?i)" + expr
	}
	if opts.Multiline {
		expr = "(?ms)" + expr
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, explain(err)
	}
	if !opts.Multiline && spells(tree, '\n') {
		return nil, errors.New("the pattern has a newline, which no single line holds; set multiline")
	}
	p := &Pattern{multiline: opts.Multiline, seesCR: spells(tree, '\r')}
	if p.prog, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	if len(p.prog.Inst) > maxInstructions {
		return nil, errors.New("the pattern is too large once its repetitions are written out")
	}
	p.filter = fingerprintOf(p.prog)
	p.exact, err = regexp.Compile(expr)
	return p, err
}

func explain(err error) error {
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	begins := func(prefix string) bool { return strings.HasPrefix(bad.Expr, prefix) }
	switch {
	case begins("(?=") || begins("(?!") || begins("(?<=") || begins("(?<!"):
		return errors.New("look-ahead and look-behind are not supported; match the surrounding text itself")
	case bad.Code == syntax.ErrInvalidEscape && strings.ContainsAny(bad.Expr[1:min(2, len(bad.Expr))], "123456789k"):
		return errors.New("back-references are not supported")
	}
	return fmt.Errorf(`bad pattern: %s in %s; to match one of ( ) [ ] { } * + ? \ itself, put \ before it`, bad.Code, bad.Expr)
}

// spells reports whether re has r as a literal.
func spells(re *syntax.Regexp, r rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, r) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return spells(sub, r) })
}

// A Scanner searches for one pattern, and gets faster as it goes. It is for one
// goroutine at a time.
type Scanner struct {
	*Pattern
	dfa *dfa
}

// NewScanner returns a scanner for p.
func (p *Pattern) NewScanner() *Scanner { return &Scanner{p, newDFA(p.prog)} }

// A Hit is a run of whole lines that match: one line, unless in multiline mode.
type Hit struct {
	Start, End int // End lies past the last line's ending
	Near       int // an offset at a match, for clipping a long line
}

// Prepare returns text in the form that the other methods want. It must start
// at the start of a line and end at the end of one.
func (p *Pattern) Prepare(text []byte) []byte {
	if p.multiline && !p.seesCR && bytes.IndexByte(text, '\r') >= 0 {
		return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return text
}

// Has reports whether anything in text matches.
func (s *Scanner) Has(text []byte) bool {
	if s.multiline {
		return s.filter.index(text) >= 0 && s.dfa.firstEnd(text) >= 0
	}
	_, ok := s.nextLine(text, 0)
	return ok
}

// Hits returns the hits in text, in order.
func (s *Scanner) Hits(text []byte) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		if s.multiline {
			s.spanningHits(text, yield)
			return
		}
		hit, ok := s.nextLine(text, 0)
		for ok && yield(hit) {
			hit, ok = s.nextLine(text, hit.End)
		}
	}
}

// Bounds returns the offsets of the first n matches in the text of a hit.
func (p *Pattern) Bounds(hit []byte, n int) [][]int {
	if !p.multiline {
		hit = p.withoutEnding(hit)
	}
	return p.exact.FindAllIndex(hit, n)
}

func (s *Scanner) nextLine(text []byte, from int) (Hit, bool) {
	for from < len(text) {
		skip := s.filter.index(text[from:])
		if skip < 0 {
			break
		}
		start, end := from+lineStart(text[from:], skip), lineEnd(text, from+skip)
		if at := s.dfa.firstEnd(s.withoutEnding(text[start:end])); at >= 0 {
			return Hit{start, end, start + at}, true
		}
		from = end
	}
	return Hit{}, false
}

func (s *Scanner) spanningHits(text []byte, yield func(Hit) bool) {
	if !s.Has(text) {
		return
	}
	var hit Hit
	for _, m := range s.exact.FindAllIndex(text, maxSpanning) {
		if m[0] == len(text) && (m[0] == 0 || text[m[0]-1] == '\n') {
			break // there is no line after the last
		}
		first := min(m[0], len(text)-1)
		if first >= hit.End {
			if hit.End > 0 && !yield(hit) {
				return
			}
			hit = Hit{Start: lineStart(text, first), Near: first}
		}
		if last := max(first, m[1]-1); last >= hit.End {
			hit.End = lineEnd(text, last)
		}
	}
	if hit.End > 0 {
		yield(hit)
	}
}

func (p *Pattern) withoutEnding(line []byte) []byte {
	n := len(line)
	if n > 0 && line[n-1] == '\n' {
		if n--; n > 0 && line[n-1] == '\r' && !p.seesCR {
			n--
		}
	}
	return line[:n]
}

func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text []byte, at int) int {
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}
