package instructions

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/config/frontmatter"
)

// maxRuleEntries ends the walk of a rules folder that links to a large tree.
const maxRuleEntries = 10_000

// rulesIn returns the Markdown files in and below top, in the order of their names.
func (s *Set) rulesIn(top string, from origin) []*source {
	if !s.isFolder(top) || s.inOtherCheckout(top, from) {
		return nil
	}
	var rules []*source
	walked, budget := map[string]bool{}, maxRuleEntries
	var walk func(dir string)
	walk = func(dir string) {
		resolved := s.admit(dir, from, false)
		if resolved == "" || walked[resolved] {
			return
		}
		walked[resolved] = true
		entries, err := os.ReadDir(s.mirror.stored(resolved))
		if err != nil {
			s.skip(dir, err)
		}
		for _, entry := range entries {
			if budget--; budget < 0 {
				s.report(top, "only the first %d files and folders in it are searched for rules", maxRuleEntries)
				return
			}
			path := filepath.Join(dir, entry.Name())
			if entry.IsDir() || entry.Type() == fs.ModeSymlink && s.isFolder(path) {
				walk(path)
			} else if strings.EqualFold(filepath.Ext(path), ".md") {
				if src := s.open(path, from, rule); src != nil {
					rules = append(rules, src)
				}
			}
		}
	}
	walk(top)
	return rules
}

func (s *Set) isFolder(path string) bool {
	info, err := os.Stat(s.mirror.stored(path))
	return err == nil && info.IsDir()
}

// parseRule gives src the paths in its front matter, and returns the rest.
func (s *Set) parseRule(src *source, content string) string {
	fields, body, err := frontmatter.Parse(content)
	if err != nil {
		s.report(src.path, "%v, so the rule always applies", err)
	}
	globs := fields.List("paths")
	if globs == nil {
		globs = fields.List("globs")
	}
	if globs == nil || slices.Equal(globs, []string{"**"}) {
		return body
	}
	src.paths = &patterns{written: globs}
	if expansions(globs...) > maxExpansions {
		s.skip(src.path, fmt.Errorf("its paths expand to more than %d patterns", maxExpansions))
		return body
	}
	for _, glob := range globs {
		if err := src.paths.add(glob); err != nil {
			s.report(src.path, "%v, so it matches nothing", err)
		}
	}
	return body
}
