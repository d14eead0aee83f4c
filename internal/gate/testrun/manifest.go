package testrun

import (
	"slices"
	"strings"
)

var (
	pytestSection = pattern(`^\[.*(pytest|coverage|tox)`)
	pytestSetting = pattern(`^\s*(addopts|testpaths|python_(files|classes|functions)|norecursedirs|xfail_strict|filterwarnings|fail_under)\b|--(deselect|ignore)\b`)
)

// changesPytest reports whether a diff of pyproject.toml or setup.cfg is about running tests.
func changesPytest(diff string) bool {
	inside := false
	for _, l := range hunks(diff) {
		if l.sign == '@' || strings.HasPrefix(l.text, "[") {
			inside = pytestSection().MatchString(l.text)
		}
		if (l.sign == '+' || l.sign == '-') && l.text != "" && (inside || pytestSetting().MatchString(l.text)) {
			return true
		}
	}
	return false
}

var (
	jsonToken  = pattern(`"((?:\\.|[^"\\])*)"(\s*:)?|[{}\[\]]|[\w.-]+`)
	jestKey    = pattern(`^(test[A-Z]\w+|\w+IgnorePatterns|coverageThreshold|setupFiles\w*|moduleNameMapper|passWithNoTests)$`)
	dependency = pattern(`^([\^~<>=v]*\d|\*$|latest$|\w+:|git\+)`)
)

const (
	runnerSections = "jest mocha ava vitest nyc c8 tap"
	packageFacts   = "name version description main module types type license author homepage private url email packageManager import require default"
)

// A setting is a value in package.json, with the keys that lead to it as far as a diff shows them.
type setting struct{ section, key, value string }

// packageTouch compares values and not lines, as a comma or new formatting changes nothing.
func packageTouch(diff string) string {
	lines := hunks(diff)
	before, after := settings(lines, '-'), settings(lines, '+')
	what := ""
	for i, s := range slices.Concat(before, after) {
		if slices.Contains(before, s) && slices.Contains(after, s) {
			continue
		}
		script := s.section == "scripts" || s.section == "" && s.key != "" && !among(s.key, packageFacts) && !dependency().MatchString(s.value)
		switch {
		case among(s.section, runnerSections), jestKey().MatchString(s.key):
			what = ConfigChanged
		case script && (i < len(before) || strings.HasPrefix(s.key, "pre") || strings.HasPrefix(s.key, "post")): // npm runs these by itself
			return ScriptChanged
		}
	}
	return what
}

// settings returns the values on one side of a diff.
func settings(lines []diffLine, side byte) []setting {
	var found []setting
	var open []string
	key := ""
	for _, l := range lines {
		if l.sign == '@' {
			open, key = nil, ""
		}
		if l.sign != ' ' && l.sign != side {
			continue
		}
		for _, m := range jsonToken().FindAllStringSubmatch(l.text, -1) {
			switch {
			case m[2] != "":
				key = m[1]
				continue
			case m[0] == "{" || m[0] == "[":
				open = append(open, key)
			case m[0] == "}" || m[0] == "]":
				open = open[:max(len(open)-1, 0)]
			default:
				s := setting{key: key, value: strings.Trim(m[0], `"`)}
				if i := slices.IndexFunc(open, func(k string) bool { return k != "" }); i >= 0 {
					if s.section = open[i]; key == "" {
						s.key = open[len(open)-1]
					}
				}
				found = append(found, s)
			}
			key = ""
		}
	}
	return found
}
