// Package testrun knows test runners: how to make them report test by test, how
// to read and compare their reports, and how a check can pass without meaning it.
package testrun

import (
	"slices"
	"strings"
)

// A Status is how a test ended.
type Status string

// The statuses. An expected failure or a to-do counts as skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Results holds tests by a name that is the same in any copy of the project.
// The second test of a name is "name #2".
type Results map[string]Status

// These end the names of entries that are not single tests.
const (
	markBuild   = " [build]"         // a Go package that does not compile
	markOutside = " [outside tests]" // a run that failed though no test did
	markCollect = " [collect]"       // a Python module that cannot be imported
	markLoad    = " [load]"          // a Node test file that failed as a whole
	markOthers  = " [other tests]"   // what go test without -v passed and did not name
)

// nesting joins the names of a suite and a test in it.
const nesting = " > "

// A Comparison says how two runs differ. Each list is sorted.
type Comparison struct {
	Fixed     []string // failed before, passes now
	New       []string // did not run before, passes now
	Broke     []string // fails now and did not before, new tests too
	Inherited []string // fails in both
	Gone      []string // was there, is absent
	Skipped   []string // ran before, skipped now
}

// Compare compares two runs of one command.
func Compare(before, after Results) Comparison {
	var c Comparison
	for name, now := range after {
		switch was := before[name]; {
		case now == Failed && was == Failed:
			c.Inherited = append(c.Inherited, name)
		case now == Failed:
			c.Broke = append(c.Broke, name)
		case now == Passed && was == Failed:
			c.Fixed = append(c.Fixed, name)
		case now == Passed && was != Passed:
			c.New = append(c.New, name)
		case now == Skipped && (was == Passed || was == Failed):
			c.Skipped = append(c.Skipped, name)
		}
	}
	more := len(c.New)+len(c.Broke) > 0
	for name, was := range before {
		if _, still := after[name]; still {
			continue
		}
		if was == Failed && mended(name, after, more) {
			c.Fixed = append(c.Fixed, name)
		} else {
			c.Gone = append(c.Gone, name)
		}
	}
	for _, list := range [][]string{c.Fixed, c.New, c.Broke, c.Inherited, c.Gone, c.Skipped} {
		slices.Sort(list)
	}
	return c
}

// mended reports whether a failure is absent because it is no longer one. more
// says whether any tests have appeared.
func mended(name string, after Results, more bool) bool {
	if module, ok := strings.CutSuffix(name, markCollect); ok {
		for test := range after {
			if strings.HasPrefix(test, module+".") {
				return true
			}
		}
		return false
	}
	if strings.HasSuffix(name, markLoad) {
		return more || after[strings.TrimSuffix(name, markLoad)] == Passed // Node does not say which file a test is from
	}
	if pkg, ok := strings.CutSuffix(name, markOutside); ok {
		return after[pkg+markBuild] == ""
	}
	for i := range name {
		if name[i] == '.' && after[name[:i]+markOthers] == Passed {
			return true
		}
	}
	return strings.HasSuffix(name, markBuild)
}
