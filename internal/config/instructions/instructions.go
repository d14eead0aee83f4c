// Package instructions finds and reads what people have written for the model:
// CLAUDE.md, AGENTS.md, rules, and the files that those import.
package instructions

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"goppi/internal/base/git"
)

// The scopes of a File: whose it is.
const (
	Managed = "Managed"
	User    = "User"
	Project = "Project"
	Local   = "Local"
)

// The reasons for which a File is loaded, as hooks know them.
const (
	SessionStart    = "session_start"
	NestedTraversal = "nested_traversal"
	PathGlobMatch   = "path_glob_match"
	Include         = "include"
)

// The values of Options.Kinds.
const (
	ClaudeOrAgents  = "claude-md-or-agents-md"
	ClaudeAndAgents = "claude-md-and-agents-md"
	ClaudeOnly      = "claude-md"
	ManagedOnly     = "managed-only"
)

// Options say where instructions are, and which of them may be read. Paths are
// absolute. Trusted and Conceals may be nil, which answers no, and must not
// call the Set.
type Options struct {
	Root, Home          string // Root is the start folder, with links resolved
	UserDir, ManagedDir string // ~/.claude and the administrator's folder
	ManagedText         string // the managed claudeMd key

	User, Project, Local bool   // which sources are read
	Kinds                string // the instructionFiles option; "" is ClaudeOrAgents

	// Copy, if set, stands in for Root: it is the matching folder in a private
	// checkout of a trusted commit. The files of Root's repository are then read
	// from that checkout, though they keep their paths, and CLAUDE.local.md is
	// read only above the repository.
	Copy string

	ExtraDirs []string // loaded like Root, but without the folders above them
	Excludes  []string // claudeMdExcludes

	// Trusted reports whether a project's files may import, or be links to,
	// files outside it. It is asked at most once, when one of them does.
	Trusted func() bool
	// Conceals reports whether no import or link of a project may bring path in.
	Conceals func(path string) bool
}

// A File is one text for the model.
type File struct {
	Path    string // "claudeMd" for Options.ManagedText
	Scope   string
	Content string
	Reason  string
	Globs   []string // the paths of a rule, as written
	Parent  string   // the file that imports this one
	Trigger string   // the touched path that brought it in
}

// A Problem says why a file was skipped or only partly understood.
type Problem struct{ Path, What string }

// A Set is the instructions of one session. It looks at each folder once, so a
// new Set is needed to see later changes. It is safe for concurrent use.
type Set struct {
	opts     Options
	repo     func() (git.Repo, bool) // Root's
	mirror   mirror
	excludes []string
	roots    []string // Root and ExtraDirs
	agents   bool     // whether AGENTS.md may load
	start    *selection
	rules    []*source // those known at the start that wait for a path

	mu       sync.Mutex
	sources  map[sourceKey]*source // nil for a file that could not be read
	names    map[string]string     // the path under which each real file is known
	folders  map[string]folder     // the touched ones
	bytes    int64                 // read so far
	problems []Problem
	reported map[Problem]bool
}

// Load reads the instructions that apply when a session starts.
func Load(o Options) *Set {
	s := &Set{
		opts:     o,
		repo:     sync.OnceValues(func() (git.Repo, bool) { return git.Find(o.Root) }),
		sources:  map[sourceKey]*source{},
		names:    map[string]string{},
		folders:  map[string]folder{},
		reported: map[Problem]bool{},
	}
	s.opts.Trusted = sync.OnceValue(func() bool { return o.Trusted != nil && o.Trusted() })
	s.start = &selection{set: s}
	s.checkKinds()
	s.checkExcludes()
	s.openCopy()

	s.begin(s.managed())
	if s.opts.User {
		s.begin(s.personal(o.UserDir, User))
	}
	if s.opts.Project || s.opts.Local {
		s.begin(s.projects())
	}
	s.start.finish()
	return s
}

func (s *Set) checkKinds() {
	switch s.opts.Kinds {
	case "", ClaudeOrAgents, ClaudeAndAgents, ClaudeOnly:
	case ManagedOnly:
		s.opts.User, s.opts.Project, s.opts.Local = false, false, false
	default:
		s.report("instructionFiles", "%q is not a known value, so %s applies", s.opts.Kinds, ClaudeOrAgents)
	}
}

// begin loads sources, but for the rules that wait for a path.
func (s *Set) begin(sources []*source) {
	for _, src := range sources {
		if src.paths != nil {
			s.rules = append(s.rules, src)
		} else {
			s.start.add(src, SessionStart)
		}
	}
}

// Files returns what applies at the start, from the most general to the most
// specific. Each file comes once, with its imports after it.
func (s *Set) Files() []File { return slices.Clone(s.start.files) }

// Problems returns what has gone wrong so far. Touched may append to it.
func (s *Set) Problems() []Problem {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.problems)
}

// Touched returns the files that a read or edit of path brings in: those of
// the folders between Root and it, the rules that match it, and their imports.
// It leaves out Files, and each file whose Path is loaded. That function must
// not call the Set.
func (s *Set) Touched(path string, loaded func(path string) bool) []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir, name := filepath.Split(s.absolute(path, s.opts.Root))
	folder := s.folder(filepath.Clean(dir))
	target := filepath.Join(folder.path, name)

	news := selection{set: s, trigger: path, has: func(src *source) bool {
		_, atStart := s.start.hops[src.real]
		return atStart || loaded != nil && loaded(s.names[src.real])
	}}
	for _, sources := range [][]*source{s.rules, folder.sources} {
		for _, src := range sources {
			if src.paths == nil {
				news.add(src, NestedTraversal)
			} else if src.paths.match(src.origin.folder, target) {
				news.add(src, PathGlobMatch)
			}
		}
	}
	news.finish()
	return news.files
}

func (s *Set) report(path, format string, args ...any) {
	problem := Problem{path, fmt.Sprintf(format, args...)}
	if !s.reported[problem] {
		s.reported[problem] = true
		s.problems = append(s.problems, problem)
	}
}
