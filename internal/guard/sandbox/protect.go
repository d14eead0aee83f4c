package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/realpath"
)

// startUpFiles are run by shells, or configure git, for whoever has the folder as home.
const startUpFiles = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout .gitconfig"

// protectedAnywhere reports whether a name is protected at any depth of the workspace.
func protectedAnywhere(name string) bool {
	return name == ".git" || name == ".claude" || name == ".mcp.json"
}

// protect marks what would run code outside the sandbox later. nested are the
// paths that the scan found to be protectedAnywhere.
func (p *planner) protect(nested []string) {
	for _, root := range p.site.Workspace {
		root = p.disk.follow(root).end
		p.guardFolder(filepath.Join(root, ".claude"))
		p.guardIn(root, ".mcp.json "+startUpFiles)
		p.guardCheckout(root)
		if strings.Contains(root, "/.claude/worktrees/") {
			p.open(markReopened, root)
		}
	}
	for _, path := range nested {
		switch {
		case !p.exists(path):
		case filepath.Base(path) == ".git":
			p.guardDotGit(path)
		default:
			p.guardFolder(path)
		}
	}
	vars, home := p.site.vars, p.site.vars["HOME"]
	if home == "" {
		return
	}
	config := cmp.Or(vars["XDG_CONFIG_HOME"], filepath.Join(home, ".config"))
	p.guardFolder(filepath.Join(home, ".claude"))
	p.guardFolder(vars["CLAUDE_CONFIG_DIR"])
	p.guardIn(home, ".claude.json "+startUpFiles)
	p.guardIn(vars["ZDOTDIR"], startUpFiles)
	p.guardIn(config, "git fish")
}

// guardIn protects the names, which spaces separate, in dir.
func (p *planner) guardIn(dir, names string) {
	for name := range strings.FieldsSeq(names) {
		p.restrict(markGuarded, filepath.Join(dir, name))
	}
}

// guardFolder protects a folder, and what the links in its first two levels lead to.
func (p *planner) guardFolder(dir string) {
	if !filepath.IsAbs(dir) {
		return
	}
	p.restrict(markGuarded, dir)
	p.folders = append(p.folders, p.disk.follow(dir).end)
	for _, link := range linksIn(dir, 2) {
		if !p.holdsWorkspace(link) {
			p.restrict(markGuarded, link)
		}
	}
}

// holdsWorkspace is true of a link to the project itself, as a skill under
// development may have. Protecting that would leave nothing to work on.
func (p *planner) holdsWorkspace(path string) bool {
	return slices.ContainsFunc(p.site.Workspace, func(root string) bool {
		return realpath.Within(p.disk.follow(root).end, p.disk.follow(path).end)
	})
}

func linksIn(dir string, depth int) (links []string) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, e := range entries {
		switch path := filepath.Join(dir, e.Name()); {
		case e.Type()&os.ModeSymlink != 0:
			links = append(links, path)
		case e.IsDir() && depth > 1:
			links = append(links, linksIn(path, depth-1)...)
		}
	}
	return links
}
