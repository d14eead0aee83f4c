package testrun

import "strings"

var (
	saysNone = pattern(`(?mi)\[no test files\]|no tests to run|matched no packages|^1\.\.0\b|^(#|ℹ) (tests|pass) 0$|no tests ran|collected 0 items|` +
		`^Ran 0 tests|^running 0 tests|^test result: ok\. 0 passed|^\s*0 passing|^0 examples,|no tests? (files )?(were )?(found|executed)|` +
		`^Tests run: 0,|^(=+ |Tests:? +)?\d+ (skipped|deselected)\b`)
	saysSome = pattern(`(?m)\b[1-9]\d* (passed|passing)\b|^(#|ℹ) pass [1-9]|^ok +\t\S+\t[^\[\n]*$|^Ran [1-9]|^[1-9]\d* examples?,|Tests run: [1-9]`)
	// goPassed is also printed when every test was skipped.
	goPassed = pattern(`(?m)^ok +\t.*$`)
)

// RanNothing reports whether a run that passed shows that it ran no test, or skipped them all.
func RanNothing(results Results, readable string) bool {
	suites := map[string]bool{}
	for name := range results {
		if i := strings.LastIndex(name, nesting); i >= 0 {
			suites[name[:i]] = true
		}
	}
	for name, status := range results {
		if status != Skipped && !suites[name] {
			return false
		}
	}
	// A command may run a second runner, which only its summary tells of.
	if len(results) > 0 {
		return !saysSome().MatchString(goPassed().ReplaceAllString(readable, ""))
	}
	return saysNone().MatchString(readable) && !saysSome().MatchString(readable)
}
