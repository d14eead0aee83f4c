package instructions

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
)

// An origin says on whose behalf a file is read. Imports inherit it.
type origin struct {
	scope  string
	folder string // what the paths of a rule are relative to
}

// project reports whether the file may have been written by a stranger.
func (o origin) project() bool { return o.scope == Project || o.scope == Local }

// admit returns the file or folder that path leads to, or "" if it is not to be read.
func (s *Set) admit(path string, from origin, imported bool) string {
	if s.excluded(path, from) {
		return ""
	}
	resolved, err := s.mirror.resolve(path)
	if err == nil && s.excluded(resolved, from) {
		return ""
	}
	if err == nil && from.project() && (imported || resolved != path) {
		err = s.reach(path, resolved, from.folder)
	}
	if err != nil {
		s.skip(path, err)
		return ""
	}
	return resolved
}

// reach says why an import or link in a project's folder must not be followed.
func (s *Set) reach(path, resolved, folder string) error {
	if conceals := s.opts.Conceals; conceals != nil && (conceals(path) || conceals(resolved)) {
		return errors.New("a deny rule forbids reading it")
	}
	if !s.inProject(resolved, folder) && !s.opts.Trusted() {
		return errors.New("it lies outside the project, which is not trusted")
	}
	return nil
}

// inProject reports whether path belongs to the same project as folder: its
// repository, or else the working folder, or else folder itself.
func (s *Set) inProject(path, folder string) bool {
	home := s.opts.Home
	if home != "" {
		home, _ = realpath.Of(home)
	}
	repo, _ := git.Find(folder)
	for _, project := range []string{repo.Root, s.rootOf(folder), folder} {
		// Where dotfiles are under git, a download would be one project with ~/.ssh.
		if project == "" || realpath.Within(home, project) {
			continue
		}
		// No author wrote what is in .git, and CI systems keep tokens there.
		return realpath.Within(path, project) &&
			!slices.Contains(strings.Split(strings.ToLower(path[len(project):]), string(filepath.Separator)), ".git")
	}
	return false
}

func (s *Set) checkExcludes() {
	for _, pattern := range s.opts.Excludes {
		if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			pattern = filepath.Join(s.opts.Home, rest)
		}
		pattern = filepath.ToSlash(pattern)
		if err := checkGlob(pattern); err != nil {
			s.report("claudeMdExcludes", "%v, so it excludes nothing", err)
			continue
		}
		s.excludes = append(s.excludes, pattern)
	}
}

func (s *Set) excluded(path string, from origin) bool {
	return from.scope != Managed && slices.ContainsFunc(s.excludes, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(path))
	})
}
