// Package tree names and stores states of a working folder. They live in a
// private git directory, so the user's repository is never written to, and
// nothing that it configures is ever run.
package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"goppi/internal/base/atomicfile"
	"goppi/internal/base/env"
	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
	"goppi/internal/base/text"
)

// An ID names a state. States with the same bytes, exec bits and links have the same one.
type ID string

// A Store holds the states of one project. Any number of goroutines and
// processes may share its folder: all that is written there arrives by renaming.
type Store struct {
	dir    string
	vars   env.Vars
	places func() (root, top string)
	limits limits
	now    func() time.Time
}

// Open returns the store in dir for the working folder root. It does no I/O.
func Open(root, dir string, environ []string) *Store {
	return &Store{
		dir: dir, vars: env.Parse(environ), now: time.Now,
		limits: limits{files: MaxFiles, bytes: MaxBytes, stored: maxStored},
		places: sync.OnceValues(func() (string, string) {
			root := resolved(root)
			if repo, ok := git.Find(root); ok {
				return root, repo.Root
			}
			return root, root
		}),
	}
}

// Top returns the folder that states cover, with links resolved: the checkout
// that root is in, or else root.
func (s *Store) Top() string {
	_, top := s.places()
	return top
}

func resolved(path string) string {
	if whole, err := realpath.Of(path); err == nil {
		return whole
	}
	return path
}

// below returns path relative to folder, with slashes, if it lies strictly inside.
func below(folder, path string) (string, bool) {
	rel, err := filepath.Rel(folder, path)
	return filepath.ToSlash(rel), err == nil && rel != "." && filepath.IsLocal(rel)
}

// prepare does without "git init", which locks and copies templates.
func (s *Store) prepare() error {
	for _, name := range []string{"objects/pack", "refs"} {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o700); err != nil {
			return err
		}
	}
	head := filepath.Join(s.dir, "HEAD")
	if _, err := os.Stat(head); err == nil {
		return nil
	}
	return atomicfile.Write(head, []byte("ref: refs/heads/none\n"), 0o600)
}

// A call is one run of git on the private directory.
type call struct {
	args    []string
	in      io.Reader
	out     io.Writer
	work    string // the working tree, if git needs one
	environ []string
}

func (s *Store) git(ctx context.Context, c call) error {
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.quotePath=false", "-c", "core.protectNTFS=false", "-c", "core.protectHFS=false", "-c", "core.compression=1",
	}, c.args...)...)
	// Without HOME, git finds no global ignore or attributes file either.
	cmd.Env = append([]string{
		"PATH=" + s.vars["PATH"], "LC_ALL=C", "GIT_DIR=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_ATTR_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL=",
	}, c.environ...)
	cmd.Dir = dir
	if c.work != "" {
		cmd.Dir, cmd.Env = c.work, append(cmd.Env, "GIT_WORK_TREE="+c.work)
	}
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.in, c.out, &complaint
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case complaint.Len() > 0:
		return fmt.Errorf("git %s: %s", c.args[0], text.Line(complaint.String(), 500))
	default:
		return fmt.Errorf("git %s: %w", c.args[0], err)
	}
}

// fields returns the output of a command that ends each field with a zero byte.
func (s *Store) fields(ctx context.Context, args ...string) ([]string, error) {
	var out strings.Builder
	err := s.git(ctx, call{args: args, out: &out})
	return split(out.String()), err
}

func split(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// A capped buffer fails once it is full, which ends the git that writes to it.
type capped struct {
	data  []byte
	limit int
	full  bool
}

func (c *capped) Write(p []byte) (int, error) {
	n := min(len(p), max(c.limit-len(c.data), 0))
	c.data = append(c.data, p[:n]...)
	if n < len(p) {
		c.full = true
		return n, errors.New("too much output")
	}
	return n, nil
}

// check keeps an ID from a damaged journal from being taken for an option.
func check(ids ...ID) error {
	for _, id := range ids {
		if len(id) != 40 || strings.Trim(string(id), "0123456789abcdef") != "" {
			return fmt.Errorf("%q names no state of the folder", id)
		}
	}
	return nil
}
