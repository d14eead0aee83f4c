package hook

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"goppi/internal/guard/permission"
)

// A Matcher picks the subjects that a hook runs for. The zero value picks all.
type Matcher struct {
	Text    string
	names   []string
	pattern *regexp2.Regexp // JavaScript's syntax, since people write look-ahead
}

func parseMatcher(text string, t traits) (Matcher, error) {
	m := Matcher{Text: text}
	plain := func(r rune) bool {
		return r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' || strings.ContainsRune("_- ,|", r)
	}
	switch {
	case text == "*" || t.noSubject:
	case !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }):
		m.names = strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("|, ", r) })
	default:
		pattern, err := regexp2.Compile(text, regexp2.ECMAScript)
		if err != nil {
			return m, fmt.Errorf("its matcher %q is not a regular expression: %w", text, err)
		}
		if m.pattern = pattern; strings.ContainsAny(text, "+*{") && strings.Contains(text, ")") {
			pattern.MatchTimeout = time.Second // only a repeated group can take long, and a clock has its cost
		}
	}
	return m, nil
}

// Matches reports whether the matcher picks a subject.
func (m Matcher) Matches(subject string) bool {
	if m.pattern != nil {
		matched, err := m.pattern.MatchString(subject)
		return matched || err != nil // in doubt, a guard runs
	}
	return len(m.names) == 0 || slices.ContainsFunc(m.names, func(name string) bool { return permission.CurrentName(name) == subject })
}

// strangers returns the parts of a tool matcher that can match no tool.
func (m Matcher) strangers() []string {
	if tool, _, isRule := strings.Cut(m.Text, "("); isRule && m.pattern != nil {
		if _, known := permission.KnownTool(tool); known && !m.Matches(tool) {
			return []string{m.Text}
		}
	}
	return slices.DeleteFunc(slices.Clone(m.names), func(name string) bool {
		spelled, known := permission.KnownTool(permission.CurrentName(name))
		return known && spelled == permission.CurrentName(name) || permission.Retired(name) || strings.Count(name, "__") > 1
	})
}
