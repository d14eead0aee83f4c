// Package ignore decides which files a search passes over, from .gitignore,
// .ignore and a repository's info/exclude.
//
// go-git has such a matcher, but it disagrees with git on common patterns:
// "[!a]", "dir/**" with a negation, and "!dir" over an ignored file inside it.
package ignore

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxFileSize = 4 << 20

// Rules are the patterns in force in one folder. The zero value ignores nothing.
type Rules struct {
	plain *source // .ignore files, which outrank git's at any depth
	git   *source
}

// A source is one ignore file, and through outer all that it outranks.
type source struct {
	prefix   int // the length of its folder's path, with the separator
	patterns []Pattern
	outer    *source
}

// Above returns the rules that dir, a clean absolute path, inherits from the
// folders above it, as far up as the root of its repository.
func Above(dir string) Rules {
	var parents []string
	for !present(dir, ".git") {
		if dir == filepath.Dir(dir) {
			return Rules{}
		}
		dir = filepath.Dir(dir)
		parents = append(parents, dir)
	}
	var r Rules
	for _, parent := range slices.Backward(parents) {
		r = r.enter(parent, func(name string) bool { return present(parent, name) })
	}
	return r
}

// Enter returns the rules inside dir, given those around it and its entries.
func (r Rules) Enter(dir string, entries []fs.DirEntry) Rules {
	return r.enter(dir, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
}

func (r Rules) enter(dir string, has func(name string) bool) Rules {
	if has(".git") { // another repository's rules end here
		r.git = (*source)(nil).under(dir, excludeFile(dir))
	}
	if has(".gitignore") {
		r.git = r.git.under(dir, filepath.Join(dir, ".gitignore"))
	}
	if has(".ignore") {
		r.plain = r.plain.under(dir, filepath.Join(dir, ".ignore"))
	}
	return r
}

// under returns s outranked by the patterns in file, which apply from dir.
func (s *source) under(dir, file string) *source {
	prefix := len(strings.TrimSuffix(dir, string(filepath.Separator))) + 1
	return &source{prefix, parseFile(read(file)), s}
}

// Ignores reports whether path, an entry of the rules' folder, is ignored.
func (r Rules) Ignores(path string, isDir bool) bool {
	path = filepath.ToSlash(path)
	for _, s := range [...]*source{r.plain, r.git} {
		for ; s != nil; s = s.outer {
			for _, p := range slices.Backward(s.patterns) {
				if p.Matches(path[s.prefix:], isDir) {
					return !p.negated
				}
			}
		}
	}
	return false
}

// excludeFile returns the path of info/exclude for the work tree at dir. In a
// linked work tree, .git is a file that leads to it in two steps.
func excludeFile(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(read(gitDir), "gitdir:"); ok {
		gitDir = from(dir, target)
		gitDir = from(gitDir, read(filepath.Join(gitDir, "commondir")))
	}
	return filepath.Join(gitDir, "info", "exclude")
}

func from(dir, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func present(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// read returns the content of a regular file of a sane size, or else "".
func read(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
