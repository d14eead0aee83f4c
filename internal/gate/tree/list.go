package tree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/git"
)

// Snapshot refuses a folder with more than this to cover.
const (
	MaxFiles = 200_000
	MaxBytes = 4 << 30
)

type limits struct {
	files         int
	bytes, stored int64
}

// A TooLargeError says why a folder is not taken for a project.
type TooLargeError struct{ Folder, Why string }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("cannot keep track of %s: %s", e.Folder, e.Why)
}

// caches are written by test runs, which would otherwise void themselves.
const caches = `__pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .nox/ .venv *.egg-info/
	.coverage .coverage.* htmlcov/ node_modules .nyc_output/ .eslintcache *.tsbuildinfo .turbo/ .gradle/
	.phpunit.cache/ .phpunit.result.cache .rspec_status .DS_Store ` + scratchPrefix + `*/`

// A listing gathers the files to cover, by their path from top.
type listing struct {
	*Store
	top     string
	private string // the store's own folder, if it is below top
	files   map[string]fs.FileInfo
	folders map[string]bool
	bytes   int64
}

// list returns the files to cover. Those of known stay covered though they are now ignored.
func (s *Store) list(ctx context.Context, known map[string]entry) (map[string]fs.FileInfo, error) {
	root, top := s.places()
	if _, inGit := git.Find(top); !inGit && (top == filepath.Dir(top) || s.vars["HOME"] != "" && top == resolved(s.vars["HOME"])) {
		return nil, &TooLargeError{top, "it is a home or root folder, and not a project"}
	}
	l := listing{Store: s, top: top, files: make(map[string]fs.FileInfo, len(known)), folders: map[string]bool{".": true}}
	if rel, ok := below(top, resolved(s.dir)); ok {
		l.private = rel
	}
	if err := l.checkout(ctx, ""); err != nil {
		return nil, err
	}
	// A repository further up may ignore root, as one of dotfiles ignores nearly everything.
	if rel, ok := below(top, root); ok && !l.folders[rel] {
		if err := l.checkout(ctx, rel); err != nil {
			return nil, err
		}
	}
	for name := range known {
		if _, err := l.add(name); err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

// checkout adds the files of one folder, by its own index and ignore rules.
func (l *listing) checkout(ctx context.Context, prefix string) error {
	names, err := l.names(ctx, filepath.Join(l.top, prefix))
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(names) {
		if !filepath.IsLocal(name) || path.Clean(name) == "." {
			continue
		}
		name = path.Join(prefix, name)
		isFolder, err := l.add(name)
		if isFolder && l.isFolder(name) { // git names a submodule or nested repository without opening it
			err = l.checkout(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *listing) names(ctx context.Context, folder string) ([]string, error) {
	args := []string{"ls-files", "-z", "--cached", "--others", "--exclude-per-directory=.gitignore"}
	for pattern := range strings.FieldsSeq(caches) {
		args = append(args, "--exclude="+pattern)
	}
	run := func(environ ...string) ([]string, error) {
		out := capped{limit: l.limits.files * 512}
		err := l.git(ctx, call{args: args, out: &out, work: folder, environ: environ})
		if out.full {
			err = l.tooMany()
		}
		return split(string(out.data)), err
	}
	repo, ok := git.Find(folder)
	if !ok || repo.Root != folder {
		return run()
	}
	if exclude := filepath.Join(repo.Main().Dir, "info", "exclude"); isRegular(exclude) {
		args = append(args, "--exclude-from="+exclude)
	}
	index := filepath.Join(repo.Dir, "index")
	if !isRegular(index) {
		return run()
	}
	if !needsRepository(repo) {
		if names, err := run("GIT_INDEX_FILE=" + index); err == nil {
			return names, nil
		}
	}
	tracked, err := repo.ListFiles(ctx, "--cached")
	if err != nil {
		return nil, err
	}
	names, err := run()
	return append(names, tracked...), err
}

// needsRepository reports whether the index may make no sense by itself: a sparse
// one names the repository's objects, and one with SHA-256 has longer entries.
func needsRepository(repo git.Repo) bool {
	config := filepath.Join(repo.Main().Dir, "config")
	if !isRegular(config) || isRegular(filepath.Join(repo.Dir, "info", "sparse-checkout")) {
		return true
	}
	content, _ := os.ReadFile(config)
	return strings.Contains(strings.ToLower(string(content)), "objectformat")
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (l *listing) tooMany() error {
	return &TooLargeError{l.top, fmt.Sprintf("it has more than %d files that are not ignored", l.limits.files)}
}

// add covers name if it is a file or a link.
func (l *listing) add(name string) (isFolder bool, err error) {
	if l.files[name] != nil || strings.EqualFold(path.Base(name), ".git") || !l.isFolder(path.Dir(name)) {
		return false, nil
	}
	info, missing := os.Lstat(filepath.Join(l.top, name))
	if missing != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return missing == nil && info.IsDir(), nil
	}
	l.files[name] = info
	if len(l.files) > l.limits.files {
		return false, l.tooMany()
	}
	if l.bytes += info.Size(); l.bytes > l.limits.bytes {
		return false, &TooLargeError{l.top, fmt.Sprintf("it has more than %d MiB in files that are not ignored", l.limits.bytes>>20)}
	}
	return false, nil
}

// isFolder reports whether name is a folder to cover that is reached without a link.
func (l *listing) isFolder(name string) bool {
	is, known := l.folders[name]
	if !known {
		info, err := os.Lstat(filepath.Join(l.top, name))
		is = err == nil && info.IsDir() && name != l.private && !strings.EqualFold(path.Base(name), ".git") && l.isFolder(path.Dir(name))
		l.folders[name] = is
	}
	return is
}
