package instructions

import (
	"os"
	"path/filepath"
	"slices"

	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
)

// managed returns the administrator's instructions.
func (s *Set) managed() []*source {
	sources := s.personal(s.opts.ManagedDir, Managed)
	if s.opts.ManagedText == "" {
		return sources
	}
	const key = "claudeMd"
	src := &source{path: key, real: key, origin: origin{Managed, s.opts.Root}, dirs: []string{s.opts.ManagedDir}}
	s.names[key] = key
	s.parse(src, newlines(s.opts.ManagedText), markdown)
	return append(sources, src)
}

// personal returns the instructions in the user's or the administrator's folder.
func (s *Set) personal(dir, scope string) []*source {
	if dir == "" {
		return nil
	}
	from := origin{scope, s.opts.Root}
	return append(s.existing(from, filepath.Join(dir, "CLAUDE.md")), s.rulesIn(filepath.Join(dir, "rules"), from)...)
}

// projects returns the instructions from the top of the file system down to
// Root, and then those of ExtraDirs.
func (s *Set) projects() []*source {
	var listings []listing
	for dir := s.opts.Root; ; dir = filepath.Dir(dir) {
		listings = append(listings, listing{dir: dir})
		if dir == filepath.Dir(dir) {
			break
		}
	}
	slices.Reverse(listings)
	s.roots = []string{s.opts.Root}
	s.agents = s.opts.Kinds != ClaudeOnly
	for i := range listings {
		listings[i] = s.list(listings[i].dir)
		s.agents = s.agents && s.allowsAgents(listings[i])
	}
	for _, dir := range s.opts.ExtraDirs {
		if dir, err := realpath.Of(dir); err == nil {
			s.roots = append(s.roots, dir)
			listings = append(listings, s.list(dir))
		}
	}
	var sources []*source
	for _, l := range listings {
		sources = append(sources, s.withAgents(l)...)
	}
	return sources
}

// A listing is a project folder's instructions apart from AGENTS.md, whose
// fate depends on the other folders too.
type listing struct {
	dir       string
	homes     []string // dir, and its .claude if it has one
	sources   []*source
	hasClaude bool
}

func (s *Set) list(dir string) listing {
	l := listing{dir: dir}
	if s.opts.Project {
		l.homes = s.homes(dir)
	}
	from := origin{Project, dir}
	var claude, rules, local []*source
	for _, home := range l.homes {
		claude = append(claude, s.existing(from, filepath.Join(home, "CLAUDE.md"))...)
		if home != dir {
			rules = s.rulesIn(filepath.Join(home, "rules"), from)
		}
	}
	if s.opts.Local && !s.mirror.covers(dir) {
		local = s.existing(origin{Local, dir}, filepath.Join(dir, "CLAUDE.local.md"))
	}
	l.hasClaude = len(claude)+len(local) > 0
	l.sources = slices.Concat(claude, rules, local)
	return l
}

// homes returns the folders in which dir keeps instructions. The .claude of
// the home folder is the user's, not that of every project below it.
func (s *Set) homes(dir string) []string {
	dot := filepath.Join(dir, ".claude")
	info, err := os.Stat(s.mirror.stored(dot))
	if err != nil || !info.IsDir() {
		return []string{dir}
	}
	if user, err := os.Stat(s.opts.UserDir); err == nil && os.SameFile(info, user) {
		return []string{dir}
	}
	return []string{dir, dot}
}

func (s *Set) allowsAgents(l listing) bool {
	return !l.hasClaude || s.opts.Kinds == ClaudeAndAgents
}

func (s *Set) withAgents(l listing) []*source {
	if s.agents && s.allowsAgents(l) {
		for _, home := range l.homes {
			l.sources = append(l.sources, s.existing(origin{Project, l.dir}, filepath.Join(home, "AGENTS.md"))...)
		}
	}
	return l.sources
}

// existing returns the file at one of the well-known paths, if there is one.
func (s *Set) existing(from origin, path string) []*source {
	if _, err := os.Lstat(s.mirror.stored(path)); err != nil {
		if os.IsPermission(err) {
			s.skip(path, err)
		}
		return nil
	}
	if s.inOtherCheckout(path, from) {
		return nil
	}
	if src := s.open(path, from, markdown); src != nil {
		return []*source{src}
	}
	return nil
}

// inOtherCheckout reports whether path is a second copy of the project's
// instructions, as there is when a worktree lies inside its main checkout.
func (s *Set) inOtherCheckout(path string, from origin) bool {
	if !from.project() {
		return false
	}
	own, ok := s.repo()
	if !ok || from.folder == own.Root {
		return false
	}
	main := own.Main().Root
	if realpath.Within(from.folder, own.Root) {
		other, _ := git.Find(from.folder)
		return other != own && other.Root == from.folder && other.Main().Root == main
	}
	if !realpath.Within(own.Root, from.folder) || !realpath.Within(from.folder, main) {
		return false
	}
	if from.scope == Local && s.opts.Copy == "" { // git does not bring it along to a worktree
		_, err := os.Lstat(rebase(path, main, own.Root))
		return err == nil
	}
	return true
}

// A folder is one in which something was touched.
type folder struct {
	path    string    // as rules should see it
	sources []*source // from below the root down to here
}

func (s *Set) folder(dir string) folder {
	f, seen := s.folders[dir]
	if seen {
		return f
	}
	f.path = s.mirror.named(dir)
	if s.rootOf(f.path) == "" { // unless it is reached through a link, as /tmp is on macOS
		if resolved, err := realpath.Of(dir); err == nil && s.rootOf(s.mirror.named(resolved)) != "" {
			f.path = s.mirror.named(resolved)
		}
	}
	if root := s.rootOf(f.path); root != "" && root != f.path {
		f.sources = slices.Concat(s.folder(filepath.Dir(f.path)).sources, s.withAgents(s.list(f.path)))
	}
	s.folders[dir] = f
	return f
}

// rootOf returns the first of Root and ExtraDirs that holds dir, or "".
func (s *Set) rootOf(dir string) string {
	for _, root := range s.roots {
		if realpath.Within(dir, root) {
			return root
		}
	}
	return ""
}
