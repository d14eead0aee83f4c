package testrun

import (
	"maps"
	"slices"
	"strings"

	"goppi/internal/base/codec"
)

// goEvents reads "go test -json".
type goEvents struct {
	*report
	packages map[string]*goPackage
}

type goPackage struct {
	running map[string]*clip // output is held until it is known whether the test failed
	output  clip
	failed  bool
	unbuilt bool
}

func (g *goEvents) take(line string) bool {
	if !strings.HasPrefix(line, `{"`) || !strings.Contains(line, `"Action":`) {
		return false
	}
	var e struct{ Action, Package, ImportPath, Test, Output, FailedBuild string }
	if codec.Decode([]byte(line), &e) != nil || e.Package == "" && e.ImportPath == "" {
		return false
	}
	if e.Package == "" {
		g.failure(e.Output) // the compiler's
		return true
	}
	p := g.packages[e.Package]
	if p == nil {
		p = &goPackage{running: map[string]*clip{}, output: clip{limit: g.all.limit}}
		g.packages[e.Package] = p
	}
	switch status := goStatus(e.Action); {
	case e.Action == "run":
		p.running[e.Test] = &clip{limit: g.all.limit}
	case e.Action == "output":
		p.unbuilt = p.unbuilt || e.Test == "" && isUnbuilt(e.Output)
		out := p.running[e.Test]
		if out == nil || strings.HasPrefix(e.Test, "Benchmark") {
			out = &p.output
		}
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			out.add(e.Output)
		}
	case status == "":
	case e.Test != "":
		g.endTest(e.Package, e.Test, status)
	default:
		p.unbuilt = p.unbuilt || e.FailedBuild != ""
		g.endPackage(e.Package, status)
	}
	return true
}

func goStatus(word string) Status {
	switch word {
	case "pass", "PASS":
		return Passed
	case "fail", "FAIL":
		return Failed
	case "skip", "SKIP":
		return Skipped
	}
	return ""
}

func isUnbuilt(line string) bool {
	return strings.HasPrefix(line, "FAIL\t") && (strings.Contains(line, "[build failed]") || strings.Contains(line, "[setup failed]"))
}

func (g *goEvents) endTest(pkg, test string, status Status) {
	p := g.packages[pkg]
	g.add(pkg+"."+test, status)
	if out := p.running[test]; out != nil && status == Failed {
		g.failure(out.within(out.limit))
	} else if out != nil && status == Skipped {
		g.all.add(out.within(out.limit))
	}
	p.failed = p.failed || status == Failed
	delete(p.running, test)
}

func (g *goEvents) endPackage(pkg string, status Status) {
	p := g.packages[pkg]
	defer delete(g.packages, pkg)
	if status != Failed {
		g.all.add(p.output.within(p.output.limit))
		return
	}
	// A time-out or an exit leaves tests without an ending. Benchmarks never have one.
	for _, test := range slices.Sorted(maps.Keys(p.running)) {
		if !strings.HasPrefix(test, "Benchmark") {
			g.endTest(pkg, test, Failed)
		}
	}
	g.failure(p.output.within(p.output.limit))
	if p.unbuilt {
		g.add(pkg+markBuild, Failed)
	} else if !p.failed {
		g.add(pkg+markOutside, Failed)
	}
}

func (g *goEvents) end() {
	for _, pkg := range slices.Sorted(maps.Keys(g.packages)) {
		g.endPackage(pkg, Failed)
	}
}

// goText reads "go test" with and without -v. A package is named only after its tests.
type goText struct {
	*report
	tests            []outcome
	verbose, crashed bool
	failing          bool
}

var (
	goTestLine    = pattern(`--- (PASS|FAIL|SKIP): (\S+) \(\d`)
	goPackageLine = pattern(`^(ok  |FAIL)\t(\S+)(\t\d|\t\(cached\)| \[(build|setup) failed\])`)
)

func (g *goText) take(line string) {
	g.failing = g.failing && indentOf(line) > 0
	switch {
	case strings.HasPrefix(line, "=== RUN "):
		g.verbose = true
	case strings.HasPrefix(line, "panic: "):
		g.crashed = true
	case strings.Contains(line, "--- "):
		if m := goTestLine().FindStringSubmatch(line); m != nil {
			g.tests = append(g.tests, outcome{m[2], goStatus(m[1])})
			g.failing = m[1] == "FAIL"
		}
	case strings.HasPrefix(line, "ok  \t"), strings.HasPrefix(line, "FAIL\t"):
		if m := goPackageLine().FindStringSubmatch(line); m != nil {
			g.endPackage(m[2], line)
		}
	}
	if g.failing {
		g.failures.add(line + "\n")
	}
}

func (g *goText) endPackage(pkg, line string) {
	explained := strings.HasPrefix(line, "ok")
	for _, test := range g.tests {
		g.add(pkg+"."+test.name, test.status)
		explained = explained || test.status == Failed
	}
	switch {
	case isUnbuilt(line):
		g.add(pkg+markBuild, Failed)
	case !explained:
		g.add(pkg+markOutside, Failed)
	case !g.verbose && !g.crashed && !strings.Contains(line, "[no tests to run]"):
		g.add(pkg+markOthers, Passed)
	}
	*g = goText{report: g.report}
}
