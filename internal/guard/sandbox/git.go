package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
	"goppi/internal/base/text"
)

// guardCheckout lets commands commit in the repository that root belongs to,
// and keeps them from changing what git runs there.
func (p *planner) guardCheckout(root string) {
	p.guardDotGit(filepath.Join(root, ".git"))
	if head := filepath.Join(root, "HEAD"); !p.exists(head) {
		p.restrict(markGuarded, head) // with it, the folder could pass for a bare repository
	}
	repo, ok := git.Find(root)
	if !ok {
		return
	}
	dotGit := filepath.Join(repo.Root, ".git")
	p.guardDotGit(dotGit)
	if filepath.Dir(repo.Root) != "/" { // never the host's /tmp as a whole
		p.open(markVisible, repo.Root) // or git would take the rest of it for deleted
	}
	// A .git file can name any folder, so the other side has to vouch for it.
	outer, isNested := git.Find(filepath.Dir(repo.Root))
	switch {
	case repo.Dir == dotGit:
		p.open(markGranted, dotGit)
	case p.worktreeOf(repo.Dir) == dotGit && p.exists(filepath.Join(commonDir(repo.Dir), "objects")):
		p.open(markGranted|markReopened, repo.Dir, commonDir(repo.Dir))
	case isNested && realpath.Within(filepath.Clean(repo.Dir), filepath.Join(outer.Dir, "modules")):
		p.open(markGranted|markReopened, repo.Dir)
	}
}

// commonDir returns the git folder that a linked worktree's own belongs to.
func commonDir(gitDir string) string {
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" {
		return filepath.Dir(parent)
	}
	return gitDir
}

// worktreeOf returns the .git file that a linked worktree's git folder points back to.
func (p *planner) worktreeOf(gitDir string) string {
	return p.disk.follow(p.expand(gitDir, strings.TrimSpace(readSmall(filepath.Join(gitDir, "gitdir"))))).end
}

func (p *planner) guardDotGit(dotGit string) {
	checkout := filepath.Dir(dotGit)
	r := p.disk.follow(dotGit)
	if p.disk.at(r.end).isDir() {
		p.toRestricted = append(p.toRestricted, r.links...)
	} else {
		p.restrict(markGuarded, dotGit)
	}
	if repo, _ := git.Find(checkout); repo.Root == checkout {
		p.guardGitDir(commonDir(repo.Dir))
		p.guardGitDir(repo.Dir)
		p.guardConfigured(filepath.Join(commonDir(repo.Dir), "config"), checkout, 0)
	}
}

func (p *planner) guardGitDir(dir string) {
	if p.gitDirs[dir] || !p.exists(filepath.Join(dir, "objects")) && !p.exists(filepath.Join(dir, "commondir")) {
		return
	}
	p.gitDirs[dir] = true
	p.guardIn(dir, "commondir config.worktree")
	if commonDir(dir) != dir {
		p.guardIn(dir, "gitdir")
	} else {
		p.guardIn(dir, "config objects/info/alternates")
		p.guardFolder(filepath.Join(dir, "hooks"))
		p.guardFolder(filepath.Join(dir, "worktrees"))
	}
	p.guardFolder(filepath.Join(dir, "modules"))
	p.reopenSubmodules(filepath.Join(dir, "modules"))
}

// reopenSubmodules lets commands commit in the submodules that exist.
func (p *planner) reopenSubmodules(dir string) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, e := range entries {
		switch path := filepath.Join(dir, e.Name()); {
		case !e.IsDir():
		case readEntry(filepath.Join(path, "HEAD")).exists():
			p.open(markReopened, path)
			p.guardGitDir(path)
		default: // a submodule's name may have slashes
			p.reopenSubmodules(path)
		}
	}
}

// guardConfigured protects the hooks folder and the further files that a git config names.
func (p *planner) guardConfigured(config, checkout string, depth int) {
	const maxDepth = 3
	section := ""
	for line := range strings.Lines(readSmall(config)) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.Trim(strings.TrimSpace(value), `"`)
		switch {
		case strings.HasPrefix(key, "["):
			section = key
		case key == "hookspath" && !p.holdsWorkspace(p.expand(checkout, value)):
			p.guardFolder(p.expand(checkout, value))
		case key == "path" && strings.HasPrefix(section, "[include") && depth < maxDepth:
			included := p.expand(filepath.Dir(config), value)
			p.restrict(markGuarded, included)
			p.guardConfigured(included, checkout, depth+1)
		}
	}
}

// expand makes a path from one of git's files absolute.
func (p *planner) expand(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(p.site.vars["HOME"], rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readSmall returns "" for anything but a small regular file: a pipe would block.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := text.ReadFile(path, 1<<20)
	return content
}
