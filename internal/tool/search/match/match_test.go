package match

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "2000")
	m.Run()
}

func expression(depth int) *rapid.Generator[string] {
	atom := rapid.SampledFrom([]string{
		"a", "b", "k", "S", "ab", "ask", "Kab", "0", " ", "é", "한글", "\u212A", `\x{FFFD}`, "",
		".", `\w`, `\W`, `\d`, `\s`, "[a-c]", "[^a]", "[é한k]", `\pL`, `[^\x00-\x{10FFFF}]`,
		"^", "$", `\b`, `\B`, `\A`, `\z`, "(?i:sk)", "(?-i:b)",
	})
	if depth == 0 {
		return atom
	}
	parts := rapid.SliceOfN(expression(depth-1), 1, 4)
	sequence := rapid.Map(parts, func(p []string) string { return strings.Join(p, "") })
	choice := rapid.Map(parts, func(p []string) string { return "(?:" + strings.Join(p, "|") + ")" })
	repeat := rapid.Custom(func(t *rapid.T) string {
		return "(" + sequence.Draw(t, "body") + ")" + rapid.SampledFrom([]string{"*", "+", "?", "*?", "{2}", "{1,3}"}).Draw(t, "count")
	})
	return rapid.OneOf(sequence, choice, repeat, atom)
}

func haystack() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "\n", "b", "k", "s", "ab", "ask", "ASK", "Kab", "0", " ", "é", "É", "한글", "\u212A", "ſ",
		"\r\n", "\r", "\xFF", "\xED\x95", "\uFFFD", strings.Repeat("-", 13), strings.Repeat("=", 37),
	})
	return rapid.Map(rapid.SliceOfN(piece, 0, 60), func(p []string) string { return strings.Join(p, "") })
}

// draw returns a scanner, and the same pattern compiled by package regexp.
func draw(t *rapid.T, multiline bool) (*Scanner, *regexp.Regexp) {
	expr := expression(3).Draw(t, "expr")
	opts := Options{IgnoreCase: rapid.Bool().Draw(t, "ignoreCase"), Multiline: multiline}
	p, err := Compile(expr, opts)
	if err != nil {
		t.Fatal(err)
	}
	if opts.IgnoreCase {
		expr = "(?i)" + expr
	}
	if multiline {
		expr = "(?ms)" + expr
	}
	return p.NewScanner(), regexp.MustCompile(expr)
}

func hitsOf(s *Scanner, text string) (hits []string) {
	prepared := s.Prepare([]byte(text))
	for hit := range s.Hits(prepared) {
		hits = append(hits, string(prepared[hit.Start:hit.End]))
	}
	return hits
}

func TestLinesAreThoseThatRegexpMatches(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s, re := draw(t, false)
		for _, text := range rapid.SliceOfN(haystack(), 1, 4).Draw(t, "texts") {
			var want []string
			for line := range strings.Lines(text) {
				if re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\r\n"), "\n")) {
					want = append(want, line)
				}
			}
			if got := hitsOf(s, text); !slices.Equal(got, want) || s.Has([]byte(text)) != (want != nil) {
				t.Fatalf("in %q: got %q, want %q", text, got, want)
			}
		}
	})
}

func TestMultilineAgreesWithRegexp(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s, re := draw(t, true)
		text := s.Prepare([]byte(haystack().Draw(t, "text")))
		if got, want := s.Has(text), re.Match(text); got != want {
			t.Fatalf("Has = %v, want %v", got, want)
		}
	})
}

func TestSkippingAheadMissesNoWindow(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]string{"(?i)(ask|한글|Kab0)", "K", "ask", "ab_"}).Draw(t, "start")
		p, err := Compile(start+expression(1).Draw(t, "expr"), Options{})
		if err != nil {
			t.Fatal(err)
		}
		text := []byte(haystack().Draw(t, "text"))
		for from := 0; p.filter != nil && from <= len(text); from++ {
			got, first := p.filter.index(text[from:]), p.filter.scan(text[from:], 0)
			if first >= 0 && got < 0 && !p.filter.leaps || got >= 0 && got < first {
				t.Fatalf("from %d: got %d, and a plain scan %d", from, got, first)
			}
			if match := p.exact.FindIndex(text[from:]); match != nil && (got < 0 || got > match[1]) {
				t.Fatalf("from %d: got %d, past the match at %v", from, got, match)
			}
		}
	})
}

func TestUsualPatternsSkipUnrelatedText(t *testing.T) {
	text := []byte(strings.Repeat("\tif err := run(ctx, 12); err != nil {\n", 10))
	for _, expr := range []string{
		"ErrClosed", "(?i)socket", "(?i)deadline|timeout|cancel", `func \w+Handler`, `\bfoo\b`,
		"^type .* struct", `[A-Z]{3}\d{4}`, `\w+(Reader|Writer)`, "한글",
		"alpha|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliet|kilo|lima",
	} {
		if p, err := Compile(expr, Options{}); err != nil || p.filter.index(text) >= 0 {
			t.Errorf("%s stops at unrelated text (%v)", expr, err)
		}
	}
}

func TestDFAStaysRightAndSmallWhenStatesExplode(t *testing.T) {
	const expr = "a[ab]{14}$"
	p, err := Compile(expr, Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, re, random := p.NewScanner(), regexp.MustCompile(expr), rand.New(rand.NewPCG(1, 1))
	line := make([]byte, 200)
	for range 200 {
		for i := range line {
			line[i] = "ab"[random.IntN(2)]
		}
		if s.Has(line) != re.Match(line) || 4*len(s.dfa.next) > 2*maxDFASize {
			t.Fatalf("wrong or too large (%d states) at %s", len(s.dfa.states), line)
		}
	}
}

func TestHits(t *testing.T) {
	for _, c := range []struct {
		expr      string
		multiline bool
		text      string
		want      []string
	}{
		{`\r$`, false, "a\r\nb\n", []string{"a\r\n"}},
		{`a\nb`, true, "x\r\nya\r\nbz\r\nx", []string{"ya\nbz\n"}},
		{`a.b`, true, "a\nb a\nb\nx\na b", []string{"a\nb a\nb\n", "a b"}},
		{`a\n`, true, "a\nb\n", []string{"a\n"}},
		{`$`, true, "a\nb", []string{"a\n", "b"}},
	} {
		p, err := Compile(c.expr, Options{Multiline: c.multiline})
		if err != nil {
			t.Fatal(err)
		}
		if got := hitsOf(p.NewScanner(), c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s in %q: got %q, want %q", c.expr, c.text, got, c.want)
		}
	}
}

func TestBadPatternsAreExplained(t *testing.T) {
	for expr, want := range map[string]string{
		"a(?=b)":                        "look-ahead",
		"(?<!a)b":                       "look-behind",
		`(a)\1`:                         "back-references",
		"f(x":                           "missing closing ) in f(x;",
		`a\`:                            "trailing backslash",
		`a\nb`:                          "set multiline",
		strings.Repeat("a", 40_000):     "limit",
		strings.Repeat("a{1000}", 1000): "too large",
	} {
		if _, err := Compile(expr, Options{IgnoreCase: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.20q) = %v, want %q", expr, err, want)
		}
	}
}
