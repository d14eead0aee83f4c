package ignore

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Pattern is one line of an ignore file, or one glob in the same style.
type Pattern struct {
	glob       string
	negated    bool
	folderOnly bool
	anchored   bool // it is matched against the whole path, not just the name
	// suffix is the end of glob that has no wildcard. Most names fail on it,
	// which is far cheaper than matching them.
	suffix string
}

// ParseGlob reads a pattern in which, unlike in git, braces offer a choice.
func ParseGlob(line string) (p Pattern, valid bool) {
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.folderOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	p.glob = strings.TrimPrefix(line, "/")
	if strings.HasSuffix(p.glob, "/**") {
		p.glob += "/*" // what is inside the folder, not the folder itself
	}
	if strings.Contains(p.glob, "[:") {
		p.glob = strings.NewReplacer(
			"[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
			"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:space:]", " \t\r\n", "[:blank:]", " \t",
		).Replace(p.glob)
	}
	p.suffix = p.glob[strings.LastIndexAny(p.glob, `*?]}\/`)+1:]
	return p, p.glob != "" && doublestar.ValidatePattern(p.glob)
}

// Negated reports whether the pattern began with "!".
func (p Pattern) Negated() bool { return p.negated }

// Matches reports whether p matches a path, which has slashes and is relative to
// the folder that p belongs to.
func (p Pattern) Matches(path string, isDir bool) bool {
	if p.folderOnly && !isDir || !strings.HasSuffix(path, p.suffix) {
		return false
	}
	if !p.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return doublestar.MatchUnvalidated(p.glob, path)
}

// parseFile reads an ignore file. Like git, it passes over what it cannot read.
func parseFile(content string) (patterns []Pattern) {
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		if p, valid := ParseGlob(escapeBraces(trimmed)); valid && line[0] != '#' {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func escapeBraces(glob string) string {
	if !strings.ContainsAny(glob, "{}") {
		return glob
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(glob)
}
