package instructions

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goppi/internal/base/realpath"
)

// maxExpansions bounds the matcher, which tries every choice that braces offer.
const maxExpansions = 1000

// patterns are the paths of a rule. They mean what they would in .gitignore,
// and may have braces.
type patterns struct {
	written []string
	list    []pattern
}

type pattern struct {
	glob    string
	negated bool
}

func (p *patterns) add(written string) error {
	glob, negated := strings.CutPrefix(written, "!")
	glob = strings.TrimSuffix(glob, "/")
	if strings.Contains(glob, "/") {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	} else {
		glob = "**/" + glob
	}
	// Web frameworks name folders "[id]", so brackets also stand for themselves.
	literal := strings.ReplaceAll(strings.ReplaceAll(glob, "[", `\[`), "]", `\]`)
	before := len(p.list)
	for _, glob := range slices.Compact([]string{glob, literal}) {
		if doublestar.ValidatePattern(glob) {
			p.list = append(p.list, pattern{glob, negated}, pattern{glob + "/**/*", negated})
		}
	}
	if len(p.list) == before {
		return fmt.Errorf("%q is not a valid glob", written)
	}
	return nil
}

// match reports whether the patterns, taken from folder, name path. The last
// one that fits decides.
func (p *patterns) match(folder, path string) bool {
	if !realpath.Within(path, folder) {
		return false
	}
	relative := strings.TrimPrefix(filepath.ToSlash(path[len(folder):]), "/")
	for _, pattern := range slices.Backward(p.list) {
		if doublestar.MatchUnvalidated(pattern.glob, relative) {
			return !pattern.negated
		}
	}
	return false
}

// checkGlob says what is wrong with a glob.
func checkGlob(glob string) error {
	if !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("%q is not a valid glob", glob)
	}
	if expansions(glob) > maxExpansions {
		return fmt.Errorf("%q expands to more than %d patterns", glob, maxExpansions)
	}
	return nil
}

// expansions returns how many patterns globs stand for once their braces are
// written out, or some number above maxExpansions.
func expansions(globs ...string) int {
	type group struct{ done, current int } // its finished choices, and the one being read
	total := 0
	for _, glob := range globs {
		open := []group{{0, 1}}
		for i := 0; i < len(glob); i++ {
			switch top := &open[len(open)-1]; {
			case glob[i] == '\\':
				i++
			case glob[i] == '{':
				open = append(open, group{0, 1})
			case glob[i] == ',' && len(open) > 1:
				*top = group{top.done + top.current, 1}
			case glob[i] == '}' && len(open) > 1:
				open = open[:len(open)-1]
				outer := &open[len(open)-1]
				if outer.current *= top.done + top.current; outer.current > maxExpansions {
					return outer.current
				}
			}
		}
		total += open[0].current
	}
	return total
}
