package testrun

import "strings"

// nodeSpec reads the "spec" reporter of node --test, the default since Node 23.
// Asking Node for another would fail a script that names one of its own.
type nodeSpec struct {
	*report
	tests  []outcome
	suites outline
	recap  bool // the next result repeats a failure
}

var specResult = pattern(`^(✔|✖|﹣|⚠|▶) (.*?)(?:( \([\d.]+ms\))( # .*)?)?$`)

func (n *nodeSpec) take(line string) {
	bare := strings.TrimSpace(line)
	if strings.HasPrefix(line, "test at ") {
		n.recap = true
	}
	if strings.HasPrefix(line, "ℹ tests ") { // other tools print ticks too
		n.addNode(n.tests)
		*n = nodeSpec{report: n.report}
	}
	if bare == "" || bare[0] < 0x80 {
		return
	}
	m := specResult().FindStringSubmatch(bare)
	switch {
	case m == nil:
	case n.recap:
		n.recap = false
	case m[1] == "▶" && m[3] == "":
		n.suites.open(indentOf(line), m[2])
	case m[3] != "":
		test := outcome{n.suites.name(indentOf(line), m[2]), Passed}
		if m[4] != "" {
			test.status = Skipped
		} else if m[1] == "✖" {
			test.status = Failed
		}
		if m[1] != "▶" { // how older versions close a suite, whatever its result
			n.tests = append(n.tests, test)
		}
	}
}
