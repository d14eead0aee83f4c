package instructions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxMentions bounds the look-ups that one file can cause.
const maxMentions = 500

// imports returns the files that src imports. They are read on the first call.
func (s *Set) imports(src *source) []*source {
	for _, path := range s.targets(src) {
		as := verbatim
		if hasExtension(path, ".md", ".markdown", ".mdx", ".mdc") {
			as = markdown
		}
		if imported := s.load(path, s.admit(path, src.origin, true), src.origin, as); imported != nil {
			src.imports = append(src.imports, imported)
		}
	}
	src.targets = nil
	return src.imports
}

// targets returns the paths that src mentions and that are not read yet. Only
// the disk can tell @README from @Override, so a mention that names no file is
// prose, unless it is written as nothing but a path would be.
func (s *Set) targets(src *source) []string {
	if len(src.mentions) > maxMentions {
		s.report(src.path, "only its first %d different @ words are tried as imports", maxMentions)
		src.mentions = src.mentions[:maxMentions]
	}
	for _, mention := range src.mentions {
		if path := s.find(mention, src.dirs); path != "" {
			src.targets = append(src.targets, path)
		} else if surelyPath(mention) {
			s.report(src.path, "its import @%s names no file", mention)
		}
	}
	src.mentions = nil
	return src.targets
}

func (s *Set) find(mention string, dirs []string) string {
	for _, dir := range dirs {
		path := s.absolute(mention, dir)
		if info, err := os.Stat(s.mirror.stored(path)); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

func (s *Set) absolute(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.opts.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func surelyPath(mention string) bool {
	first, _, nested := strings.Cut(mention, "/")
	return nested && (first == "." || first == ".." || first == "~") ||
		hasExtension(mention, ".md", ".txt", ".yaml", ".yml")
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
