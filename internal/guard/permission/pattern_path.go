package permission

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"goppi/internal/base/realpath"
)

// A pathPattern is the inside of Read(...) or Edit(...), in gitignore's syntax.
type pathPattern struct {
	anchor  string // "//", "~/", "/" or ""
	glob    string // without the anchor, and without a final "/**"
	exempts bool   // it began with "!"
}

func parsePathPattern(text string, verdict Verdict) (*pathPattern, error) {
	p := &pathPattern{}
	if text, p.exempts = strings.CutPrefix(text, "!"); p.exempts && verdict == Allow {
		return nil, errors.New(`only deny and ask rules can start with "!"`)
	}
	if text == "~" {
		text = "~/"
	}
	for _, anchor := range []string{"//", "~/", "/"} {
		if rest, ok := strings.CutPrefix(text, anchor); ok {
			p.anchor, text = anchor, rest
			break
		}
	}
	p.glob = filepath.Clean(strings.TrimSuffix(strings.TrimSuffix(text, "/**"), "/"))
	// A lone name holds at any depth. To allow that, it must not look like a path.
	if p.anchor == "" && !strings.Contains(p.glob, "/") && p.glob != "." && p.glob != ".." &&
		(verdict != Allow || !strings.Contains(strings.TrimSuffix(text, "/"), "/")) {
		p.glob = "**/" + p.glob
	}
	if verdict == Allow && !doublestar.ValidatePattern(p.glob) {
		return nil, errors.New("a bracket or brace is not closed")
	}
	return p, nil
}

// A location is a pattern at one place: a plain folder, and a glob below it.
type location struct {
	base, glob           string // in lower case, for a restriction
	exactBase, exactGlob string
	needle               string // what any match must contain, for a quick no
}

// A pathRule is a rule with its pattern put in every place where it applies.
type pathRule struct {
	*Rule
	locations []location
}

func (p *Policy) locate(r *Rule) pathRule {
	var anchors []string
	switch r.path.anchor {
	case "//":
		anchors = []string{"/"}
	case "~/":
		anchors = []string{p.Home}
	case "/":
		anchors = []string{cmp.Or(r.Source.Anchor, p.Dirs[0])}
		if r.Verdict != Allow && r.LooksAbsolute() {
			anchors = append(anchors, "/") // people mean the root more often than not
		}
	default:
		if anchors = p.Dirs; r.Verdict == Allow {
			anchors = p.Dirs[:1]
		}
	}
	plain, glob := r.path.glob, ""
	if i := strings.IndexAny(plain, `*?[{\`); i >= 0 && doublestar.ValidatePattern(plain) {
		cut := strings.LastIndexByte(plain[:i], '/') + 1
		plain, glob = plain[:cut], plain[cut:]
	}
	located := pathRule{Rule: r}
	add := func(base, glob string) {
		l := location{located.fold(base), located.fold(glob), base, glob, needleOf(located.fold(glob))}
		if base != "" && !slices.Contains(located.locations, l) {
			located.locations = append(located.locations, l)
		}
	}
	for _, anchor := range anchors {
		base := filepath.Join(anchor, plain)
		add(base, glob)
		if r.Verdict == Allow { // a link that the project holds must not stretch it
			add(filepath.Join(Resolve(anchor), plain), glob)
		}
		if r.Verdict != Allow || !realpath.Within(base, p.Dirs[0]) {
			add(Resolve(base), glob)
		}
		if r.Verdict != Allow && strings.ContainsAny(glob, "[{") { // as in app/[id]/secret.ts
			add(base, strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(glob))
		}
	}
	return located
}

// LooksAbsolute reports whether a rule's path has one leading slash, which
// means the project, and yet starts with a folder of the filesystem's root.
func (r *Rule) LooksAbsolute() bool {
	if r.path == nil || r.path.anchor != "/" {
		return false
	}
	top, _, _ := strings.Cut(r.path.glob, "/")
	return top != "." && (top == "Users" || top == "home" || exists("/"+top))
}

// fold has restrictions ignore case and how accents are composed, as many filesystems do.
func (r pathRule) fold(path string) string {
	if r.Verdict == Allow {
		return path
	}
	return norm.NFC.String(strings.ToLower(path))
}

// escape returns the glob that matches just path.
func escape(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(path)
}

func needleOf(glob string) (needle string) {
	if i := strings.IndexAny(glob, `[{\`); i >= 0 {
		glob = glob[:i]
	}
	for run := range strings.FieldsFuncSeq(glob, func(r rune) bool { return r == '*' || r == '?' || r == '/' }) {
		if len(run) > len(needle) {
			needle = run
		}
	}
	return needle
}

// matches reports whether the rule names a folded path, and whether it names a folder above it.
func (r pathRule) matches(path string) (itself, folder bool) {
	for _, l := range r.locations {
		if !realpath.Within(path, l.base) {
			continue
		}
		below := strings.TrimPrefix(path[len(l.base):], "/")
		switch {
		case l.glob == "":
			itself, folder = itself || below == "", folder || below != ""
		case strings.Contains(below, l.needle):
			itself = itself || doublestar.MatchUnvalidated(l.glob, below)
			folder = folder || strings.Contains(below, "/") && doublestar.MatchUnvalidated(l.glob+"/**", below[:strings.LastIndexByte(below, '/')])
		}
	}
	return itself, folder
}

// firstMatch returns the first rule that matches path and that no later "!" of
// the same source takes back. As in gitignore, that cannot reopen a folder.
func firstMatch(rules []pathRule, path string) *Rule {
	if len(rules) > 0 {
		path = rules[0].fold(path)
	}
	for i, r := range rules {
		itself, folder := r.matches(path)
		if r.path.exempts || !itself && !folder {
			continue
		}
		exempt := !folder && r.path.anchor == "" && slices.ContainsFunc(rules[i+1:], func(later pathRule) bool {
			if !later.path.exempts || later.Source != r.Source {
				return false
			}
			named, _ := later.matches(path)
			return named
		})
		if !exempt {
			return r.Rule
		}
	}
	return nil
}
