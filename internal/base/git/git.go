// Package git finds repositories and runs the git program for goppi's own needs.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/realpath"
	"goppi/internal/base/text"
)

// A Repo is a checkout.
type Repo struct {
	Root string
	Dir  string // its git folder, which for a worktree is elsewhere
}

// Find returns the checkout that dir is in. It starts no program.
func Find(dir string) (Repo, bool) {
	for ; ; dir = filepath.Dir(dir) {
		repo := Repo{Root: dir, Dir: filepath.Join(dir, ".git")}
		if info, err := os.Stat(repo.Dir); err == nil {
			if info.Mode().IsRegular() {
				repo.Dir = follow(repo.Dir, "gitdir: ")
			}
			return repo, true
		}
		if dir == filepath.Dir(dir) {
			return Repo{}, false
		}
	}
}

// line returns the content of one of git's small files, or "" if it is anything else.
func line(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 64<<10 {
		return ""
	}
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}

// follow returns the path that a file holds, which may be relative to the file.
func follow(file, label string) string {
	path := strings.TrimPrefix(line(file), label)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}

// Main returns the main checkout of a worktree, and otherwise r itself. The
// main one must name the worktree too, or any folder could claim to be one.
func (r Repo) Main() Repo {
	common := follow(filepath.Join(r.Dir, "commondir"), "")
	back, _ := realpath.Of(follow(filepath.Join(r.Dir, "gitdir"), ""))
	if filepath.Base(common) != ".git" || filepath.Dir(filepath.Dir(r.Dir)) != common || back != filepath.Join(r.Root, ".git") {
		return r
	}
	return Repo{Root: filepath.Dir(common), Dir: common}
}

// RunsPrograms reports whether the repository's own configuration might make
// even "git status" or "git diff" run one. A clone has none, but an archive can.
func (r Repo) RunsPrograms() bool {
	common := r.Dir
	if line(filepath.Join(r.Dir, "commondir")) != "" {
		common = follow(filepath.Join(r.Dir, "commondir"), "")
	}
	config := strings.ToLower(line(filepath.Join(common, "config")))
	_, noHook := os.Stat(filepath.Join(common, "hooks", "post-index-change"))
	return config == "" || noHook == nil || slices.ContainsFunc([]string{
		"[filter", "[include", "[diff", "[gpg", "[pager", "fsmonitor", "hookspath", "worktreeconfig", "promisor", "partialclone",
	}, func(key string) bool { return strings.Contains(config, key) })
}

// Branch returns the branch that is checked out, or "".
func (r Repo) Branch() string {
	if branch, ok := strings.CutPrefix(line(filepath.Join(r.Dir, "HEAD")), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

// Run returns the output of a git command that only reads. It takes no lock
// that the user's own git could trip over, and starts no file monitor.
func Run(ctx context.Context, dir string, environ []string, args ...string) (string, error) {
	options := []string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "color.ui=never", "-c", "color.status=never"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, environ, 20*time.Millisecond
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], text.Line(string(exit.Stderr), 500))
	}
	return string(out), err
}

// ListFiles returns what "git ls-files" says of some absolute paths, relative to
// Root. It is safe in any repository: git is told which one is meant, as a folder
// of committed files can pass for one, and may not fetch, which runs programs.
func (r Repo) ListFiles(ctx context.Context, which string, paths ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	environ := []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.Dir, "GIT_WORK_TREE=" + r.Root, "GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL="}
	out, err := Run(ctx, r.Root, environ, append([]string{"ls-files", "-z", which, "--"}, paths...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
