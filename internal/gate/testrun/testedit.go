package testrun

import (
	"slices"
	"strings"
)

// A diffLine is a line of a hunk. Its sign is '+', '-', ' ', or '@' where a hunk begins.
type diffLine struct {
	sign byte
	text string
}

func hunks(diff string) []diffLine {
	var lines []diffLine
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@") || len(lines) > 0 && strings.IndexByte("+- ", line[0]) >= 0 {
			l := diffLine{line[0], strings.TrimRight(line[1:], " \t\r\n")}
			// A line whose ending alone has changed, as the last does when more follow, is the same line.
			if n := len(lines) - 1; l.sign == '+' && lines[n] == (diffLine{'-', l.text}) {
				lines[n].sign = ' '
			} else {
				lines = append(lines, l)
			}
		}
	}
	return lines
}

var (
	skips = pattern(`\.Skip(f|Now)?\(|\.(skip|skipif|skipIf|skipUnless|skipTest|xfail|todo|fixme|importorskip)\b|\b(skip|todo)\s*:\s*[^f\s]|\bx(it|test|describe)\b|` +
		`@(skip|Disabled|Ignore)|expectedFailure|SkipTest|#\[ignore|markTestSkipped|^\s*(skip|pending)\b|^\s*(if .*[:){]\s*)?return;?( *})?$|^//go:build|^// \+build`)
	// focuses turn the other tests off, even from a new one.
	focuses   = pattern(`\b(it|test|describe|suite|context)\.only\b|\bonly\s*:\s*true|^\s*f(it|describe)\(`)
	declares  = pattern(`^(func (\(.*\) )?(Test|Fuzz|Example|Benchmark)\w*|(async )?def test\w*|class \w*Test\w*|(await )?(t\.)?(test|it|describe|suite|context)(\.\w+)*[( ]|t\.Run\(|(public |async )*(void|fn|fun|function) \w+)`)
	decorates = pattern(`^(@\w|#\[)`)
	imports   = pattern(`^(import\b|from \S+ import |use \S+;|require |(const|let|var) .*= require\()`)
	goImport  = pattern(`^(\w+ )?"[^"]+"$`)
	// goHelper can replace nothing, as Go refuses a second declaration of a name.
	goHelper = pattern(`^(func|type|const) `)
	// extends is a further assertion, or a further row of a table of cases.
	extends = pattern(`^(assert\b|self\.assert|expect\(|("[^"]*": +)?[{(\[].*[})\]],$)`)
	names   = pattern(`[\w./@-]+`)
)

// testTouch says what an edit did to the tests that a file had.
func testTouch(file, diff string) string {
	lines := hunks(diff)
	changed := len(lines) == 0 // nothing shows that it was harmless
	var imported []string
	var declared int
	for i := 0; i < len(lines); i++ {
		if lines[i].sign != '+' {
			continue
		}
		var run []string
		for ; i < len(lines) && lines[i].sign == '+'; i++ {
			bare := strings.TrimSpace(lines[i].text)
			if run = append(run, lines[i].text); imports().MatchString(bare) || goImport().MatchString(bare) {
				imported = append(imported, names().FindAllString(bare, -1)...)
			} else if declares().MatchString(bare) {
				declared++
			}
		}
		replaces := lines[i-len(run)-1].sign == '-' && declares().MatchString(strings.TrimSpace(lines[i-len(run)-1].text))
		foreign := strays(file, run, lines[i:])
		if slices.ContainsFunc(run, focuses().MatchString) || slices.ContainsFunc(foreign, skips().MatchString) || replaces && skips().MatchString(run[0]) {
			return TestSkipped
		}
		changed = changed || len(foreign) > 0
	}
	for _, line := range lines {
		bare := strings.TrimSpace(line.text)
		if line.sign != '-' || bare == "" {
			continue
		}
		if declares().MatchString(bare) {
			declared--
		}
		widened := imports().MatchString(bare) && !slices.ContainsFunc(names().FindAllString(bare, -1), func(name string) bool { return !slices.Contains(imported, name) })
		changed = changed || !widened
	}
	if declared < 0 {
		return TestDeleted
	}
	return when(changed || redefines(lines), TestChanged)
}

// strays returns the lines of an added run that are not part of a new test. It goes by
// indentation, which works for any language that is formatted.
func strays(file string, run []string, following []diffLine) []string {
	isGo := strings.HasSuffix(file, ".go")
	var found, decorators []string
	open := -1 // the indentation of the new declaration that lines belong to
	for _, line := range run {
		bare, indent := strings.TrimSpace(line), indentOf(line)
		if bare == "" || open >= 0 && indent > open {
			continue
		}
		closes := open == indent && (strings.IndexByte("})]", bare[0]) >= 0 || bare == "end")
		switch open = -1; {
		case closes:
			if strings.IndexByte("{(:", bare[len(bare)-1]) >= 0 { // a signature of several lines
				open = indent
			}
		case strings.HasPrefix(bare, "func TestMain("), strings.HasPrefix(bare, "func init("), strings.HasPrefix(bare, "//go:build"), strings.HasPrefix(bare, "// +build"):
			found = append(found, line)
		case decorates().MatchString(bare):
			if open = indent; !among(bare, "@Test #[test]") { // a diff may show the next test's as the new one's
				decorators = append(decorators, line)
			}
		case declares().MatchString(bare), isGo && indent == 0 && goHelper().MatchString(bare):
			open, decorators = indent, nil
		case imports().MatchString(bare):
			open = indent
		case strings.HasPrefix(bare, "//"), strings.HasPrefix(bare, "#"), isGo && goImport().MatchString(bare), extends().MatchString(bare):
		default:
			found = append(found, line)
		}
	}
	// What is still open takes in the old lines after it.
	next := slices.IndexFunc(following, func(l diffLine) bool { return l.text != "" && l.sign != '-' })
	if open >= 0 && next >= 0 && following[next].sign == ' ' && indentOf(following[next].text) > open {
		found = append(found, run[0])
	}
	return append(found, decorators...)
}

var pythonTest = pattern(`\bdef test\w*`)

// redefines finds a Python test that replaces one of the same name, if the diff shows both.
func redefines(lines []diffLine) bool {
	added := map[string]bool{}
	for _, l := range lines {
		if l.sign == '+' && indentOf(l.text) == 0 {
			added[pythonTest().FindString(l.text)] = true
		}
	}
	delete(added, "")
	return slices.ContainsFunc(lines, func(l diffLine) bool { return l.sign != '+' && added[pythonTest().FindString(l.text)] })
}
