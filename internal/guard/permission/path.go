package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Resolve follows the links in an absolute path, also one whose end does not
// exist yet. It returns "" for a loop.
func Resolve(path string) string {
	const maxLinks = 40
	const separator = string(filepath.Separator)
	volume := filepath.VolumeName(path)
	resolved, rest := volume+separator, path[len(volume):]
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return ""
		}
		if filepath.IsAbs(target) {
			resolved = volume + separator
		}
		rest = target + separator + rest
	}
	return resolved
}

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
		return ok && path != "" && (rest == "" || rest[0] == filepath.Separator)
	})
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
