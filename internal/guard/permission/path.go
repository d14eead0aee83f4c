package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/realpath"
)

// Resolve follows the links in a path. For a loop it returns "", which is in no folder.
func Resolve(path string) string {
	resolved, _ := realpath.Of(path)
	return resolved
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return realpath.Within(path, folder) })
}

// An access is the reading or writing of one path.
type access struct {
	named, real string // both empty if the path is not known
	shown       string
	write       bool
	guesses     []string // at a path that is not known
}

func newAccess(path string, write bool) access {
	return access{named: filepath.Clean(path), real: Resolve(path), shown: filepath.Clean(path), write: write}
}

// inside reports whether a path is in the folders, and is not a link from outside them.
func (a access) inside(folders []string) bool {
	return within(a.real, folders) && (within(a.named, folders) || slices.Contains(folders, a.real) || within(Resolve(filepath.Dir(a.named)), folders))
}

func (a access) String() string {
	if a.write {
		return "changing " + a.shown
	}
	return "reading " + a.shown
}

// Changing these can run code later, or widen an agent's own rights.
const (
	protectedFolders = " .git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude "
	protectedFiles   = " .gitconfig .gitmodules .bashrc .bash_profile .bash_login .bash_aliases .bash_logout" +
		" .zshrc .zprofile .zshenv .zlogin .zlogout .profile .envrc .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs" +
		" .pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc .pre-commit-config.yaml" +
		" lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml gradle-wrapper.properties maven-wrapper.properties" +
		" .devcontainer.json .ripgreprc pyrightconfig.json .mcp.json .claude.json "
)

func (p *Policy) protects(a access) bool {
	return a.write && slices.ContainsFunc([]string{a.named, a.real}, func(path string) bool {
		if within(path, p.Protected) {
			return true
		}
		path = strings.ToLower(filepath.ToSlash(path)) // macOS ignores case
		listed := func(list, name string) bool {
			return name != "" && !strings.Contains(name, " ") && strings.Contains(list, " "+name+" ")
		}
		parts := strings.Split(strings.ReplaceAll(path, "/.claude/worktrees/", "/"), "/")
		return listed(protectedFiles, parts[len(parts)-1]) || strings.Contains(path+"/", "/.config/git/") ||
			slices.ContainsFunc(parts, func(part string) bool { return listed(protectedFolders, part) })
	})
}

// critical reports whether removing path, which may be a glob, would take the
// system, the user's home or a working folder with it.
func (p *Policy) critical(path string) bool {
	// rm follows a link only before a slash.
	folder, name := filepath.Split(path)
	target := filepath.Join(Resolve(folder), name)
	for strings.Trim(filepath.Base(target), "*.") == "" && strings.Contains(filepath.Base(target), "*") {
		target = filepath.Dir(target) // all of a folder's content is as good as the folder
	}
	holds := func(precious string) bool {
		for ; precious != filepath.Dir(precious); precious = filepath.Dir(precious) {
			if matched, _ := filepath.Match(target, precious); matched || target == precious {
				return true
			}
		}
		return false
	}
	parent := filepath.Dir(target)
	mounts := []string{"/mnt", "/media", "/run/media", "/Volumes"}
	return parent == "/" || filepath.Dir(filepath.Clean(path)) == "/" || slices.Contains(mounts, parent) ||
		holds(Resolve(p.Home)) || slices.ContainsFunc(p.Dirs, holds)
}
