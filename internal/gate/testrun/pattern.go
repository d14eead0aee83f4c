package testrun

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern compiles on first use, so that starting goppi does not pay for it.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// among reports whether word is one of the words of list.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
