package search

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goppi/internal/tool"
)

const (
	maxGlobSize     = 4096
	maxAlternatives = 256
)

// A glob is a pattern without braces, split where its wildcards begin.
type glob struct {
	base     string // absolute
	pattern  string
	segments []string // of pattern
}

// parseGlobs returns the alternatives of a pattern that is relative to start.
// Each may lead to another folder, as in "{src,../lib}/*.go".
func parseGlobs(ws *tool.Workspace, start, pattern string) ([]glob, error) {
	pattern = filepath.ToSlash(pattern)
	if len(pattern) > maxGlobSize {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d bytes", maxGlobSize)
	}
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("bad pattern %q: it is empty, or a bracket or brace is not closed", pattern)
	}
	alternatives := expandBraces(pattern)
	if len(alternatives) > maxAlternatives {
		return nil, fmt.Errorf("the pattern's braces make more than %d alternatives", maxAlternatives)
	}
	var globs []glob
	for _, alternative := range withLiteralBrackets(alternatives) {
		base, rest := doublestar.SplitPattern(alternative)
		if base = filepath.FromSlash(base); filepath.IsAbs(base) || strings.HasPrefix(alternative, "~/") {
			base = ws.Abs(base)
		} else {
			base = filepath.Join(start, base)
		}
		g := glob{base, rest, strings.Split(rest, "/")}
		if slices.Contains(g.segments, "..") {
			return nil, errors.New(`".." must come before the pattern's wildcards and file name`)
		}
		globs = append(globs, g)
	}
	return globs, nil
}

// expandBraces returns the patterns that a valid pattern stands for. It stops
// once they are more than maxAlternatives.
func expandBraces(pattern string) (all []string) {
	var cuts []int // the first opening brace, its commas and its closing brace
	depth, inClass := 0, false
	for i := 0; i < len(pattern) && (depth > 0 || cuts == nil); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{' && depth == 0, c == ',' && depth == 1, c == '}' && depth == 1:
			cuts = append(cuts, i)
			fallthrough
		default:
			depth += nesting(c)
		}
	}
	if len(cuts) < 2 {
		return []string{pattern}
	}
	before, after := pattern[:cuts[0]], pattern[cuts[len(cuts)-1]+1:]
	for i := 1; i < len(cuts) && len(all) <= maxAlternatives; i++ {
		all = append(all, expandBraces(before+pattern[cuts[i-1]+1:cuts[i]]+after)...)
	}
	return all
}

func nesting(c byte) int {
	switch c {
	case '{':
		return 1
	case '}':
		return -1
	}
	return 0
}

// withLiteralBrackets adds the reading in which brackets are part of a name, as
// they are in "app/[id]/page.tsx".
func withLiteralBrackets(patterns []string) []string {
	for _, p := range patterns {
		if strings.Contains(p, "[") && !strings.Contains(p, `\`) {
			patterns = append(patterns, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(p))
		}
	}
	return patterns
}

func (g glob) matches(absPath string) bool {
	rel, inside := strings.CutPrefix(absPath, join(g.base, ""))
	return inside && doublestar.MatchUnvalidated(g.pattern, filepath.ToSlash(rel))
}

// reaches reports whether a match could lie in the folder at rel, from the base.
func (g glob) reaches(rel string) bool {
	for i, name := range strings.Split(rel, "/") {
		if g.segments[i] == "**" {
			return true
		}
		if i == len(g.segments)-1 || !doublestar.MatchUnvalidated(g.segments[i], name) {
			return false
		}
	}
	return true
}
