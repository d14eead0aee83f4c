package testrun

import (
	"cmp"
	"strings"
)

// tapStream reads the Test Anything Protocol, with subtests as Node writes them.
type tapStream struct {
	*report
	tests   []outcome
	certain bool // a version or a plan was seen, so these are not just lines that begin with "ok"
	suites  outline
	after   bool // the line before was a result
	block   int  // the indentation of the open YAML block, or 0
}

var (
	tapResult = pattern(`^(not )?ok(?: +(\d+))?(?: +-)?(?: +((?:\\.|[^\\])*?\\?))??(?: +# *((?i:skip|todo)|time=).*)?$`)
	tapPlan   = pattern(`^(TAP version \d+|1\.\.\d+( +#.*)?)$`)
	nodeFile  = pattern(`\.[cm]?[jt]sx?$`)
)

// take reports whether it has dealt with the line's text too.
func (t *tapStream) take(line string) bool {
	indent, bare := indentOf(line), strings.TrimSpace(line)
	after := t.after
	t.after = false
	if t.block > 0 && bare != "" && indent < t.block {
		t.block = 0
	}
	switch {
	case t.block > 0 || after && indent > 0 && bare == "---":
		if t.block = cmp.Or(t.block, indent); bare == "..." && indent == t.block {
			t.block = 0
		}
		if t.tests[len(t.tests)-1].status == Failed && !strings.Contains(line, "node:internal/") {
			t.failure(line + "\n")
		}
		return true
	case strings.HasPrefix(bare, "# Subtest: "):
		t.suites.open(indent, unescapeTAP(bare[len("# Subtest: "):]))
		return true
	case strings.HasPrefix(line, "Bail out!"):
		t.tests = append(t.tests, outcome{"TAP" + markOutside, Failed})
	case strings.HasPrefix(line, "TAP "), strings.HasPrefix(line, "1.."):
		t.certain = t.certain || tapPlan().MatchString(bare)
	case strings.HasPrefix(bare, "ok") && !strings.HasPrefix(bare, "ok  \t"), strings.HasPrefix(bare, "not ok"):
		m := tapResult().FindStringSubmatch(bare)
		if m == nil {
			break
		}
		test := outcome{t.suites.name(indent, cmp.Or(unescapeTAP(m[3]), "test "+m[2])), Passed}
		if m[4] != "" && m[4] != "time=" {
			test.status = Skipped
		} else if m[1] != "" {
			test.status = Failed
			t.failures.add(line + "\n")
		}
		t.tests, t.after = append(t.tests, test), true
	}
	return false
}

func unescapeTAP(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, `\#`, "#"), `\\`, `\`)
}

func (t *tapStream) end() {
	if t.certain {
		t.addNode(t.tests)
	}
}

// addNode marks the failures that Node names after a whole file.
func (r *report) addNode(tests []outcome) {
	for _, test := range tests {
		if test.status == Failed && !strings.Contains(test.name, nesting) && nodeFile().MatchString(test.name) &&
			(!strings.Contains(test.name, " ") || strings.HasPrefix(test.name, "/")) {
			test.name += markLoad
		}
		r.add(test.name, test.status)
	}
}

// An outline is the suites that are open, which indentation tells.
type outline []heading

type heading struct {
	indent int
	name   string
}

func (o *outline) open(indent int, name string) {
	name = o.name(indent, name)
	*o = append(*o, heading{indent, name})
}

// name closes the suites that a line at indent is not in, and returns its full name.
func (o *outline) name(indent int, name string) string {
	for ; len(*o) > 0; *o = (*o)[:len(*o)-1] {
		if last := (*o)[len(*o)-1]; last.indent < indent {
			return last.name + nesting + name
		}
	}
	return name
}
