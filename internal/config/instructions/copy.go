package instructions

import (
	"errors"
	"path/filepath"

	"goppi/internal/base/realpath"
)

// A mirror lets a copy stand in for a repository. Everything else in this
// package speaks of paths in the repository, so that excludes, deny rules and
// globs mean what they always do. The zero mirror changes nothing.
type mirror struct{ repo, copy string }

func (s *Set) openCopy() {
	if s.opts.Copy == "" {
		return
	}
	s.mirror = mirror{s.opts.Root, s.opts.Copy}
	if resolved, err := realpath.Of(s.opts.Copy); err == nil {
		s.mirror.copy = resolved
	}
	for repo, ok := s.repo(); ok && s.mirror.repo != repo.Root; {
		s.mirror = mirror{filepath.Dir(s.mirror.repo), filepath.Dir(s.mirror.copy)}
	}
}

// covers reports whether path is one that the copy stands in for.
func (m mirror) covers(path string) bool {
	return m.copy != "" && realpath.Within(path, m.repo) && !realpath.Within(path, m.copy)
}

// stored returns where the file called path is read from.
func (m mirror) stored(path string) string {
	if m.covers(path) {
		return rebase(path, m.repo, m.copy)
	}
	return path
}

// named is the reverse of stored.
func (m mirror) named(path string) string {
	if m.copy != "" && realpath.Within(path, m.copy) {
		return rebase(path, m.copy, m.repo)
	}
	return path
}

// resolve returns the name of the file that path leads to. A link into the
// repository leads into the copy.
func (m mirror) resolve(path string) (string, error) {
	for range 8 {
		resolved, err := realpath.Of(m.stored(path))
		if err != nil || !m.covers(resolved) {
			return m.named(resolved), err
		}
		path = resolved
	}
	return "", errors.New("too many links")
}

// rebase moves path, which is within from, to the same place within to.
func rebase(path, from, to string) string {
	return filepath.Join(to, path[len(from):])
}
