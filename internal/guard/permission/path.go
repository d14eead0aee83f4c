package permission

import (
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

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return realpath.Within(path, folder) })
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

func protected(path string) bool {
	return slices.ContainsFunc([]string{path, Resolve(path)}, func(path string) bool {
		path = strings.ToLower(filepath.ToSlash(path)) // macOS ignores case
		listed := func(list, name string) bool {
			return name != "" && !strings.Contains(name, " ") && strings.Contains(list, " "+name+" ")
		}
		parts := strings.Split(strings.ReplaceAll(path, "/.claude/worktrees/", "/"), "/")
		return listed(protectedFiles, parts[len(parts)-1]) || strings.Contains(path, "/.config/git/") ||
			slices.ContainsFunc(parts, func(part string) bool { return listed(protectedFolders, part) })
	})
}
