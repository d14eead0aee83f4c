package sandbox

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// A watch is a protected path that must stay missing, or stay the link that it is.
type watch struct {
	dir  string // the nearest folder that exists; it is pinned
	name string // the rest of the path
	want entry
}

func newWatch(d disk, path string) watch {
	dir := filepath.Dir(path)
	for dir != "/" && !d.at(dir).isDir() {
		dir = filepath.Dir(dir)
	}
	return watch{dir: dir, name: strings.TrimPrefix(path[len(dir):], "/"), want: d.at(path)}
}

func (w watch) path() string { return filepath.Join(w.dir, w.name) }

// intruder returns what is out of place, relative to dir, or "". A link on the
// way counts: through it, the path could be made to name any file.
func (w watch) intruder() string {
	for i, c := range w.name {
		if c == '/' && readEntry(filepath.Join(w.dir, w.name[:i])).target != "" {
			return w.name[:i]
		}
	}
	if !w.want.same(readEntry(w.path())) {
		return w.name
	}
	return ""
}

// restore puts things back, and returns where the intruder went. That is kept,
// in a folder that git ignores, since it may have been the user's after all.
func (w watch) restore(intruder string) (movedTo string, err error) {
	if e := readEntry(w.dir); e.isDir() && e.Mode()&0o700 != 0o700 {
		_ = os.Chmod(w.dir, e.Mode()|0o700) // the command may have locked the door behind it
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	if info, missing := root.Lstat(intruder); missing == nil {
		if info.IsDir() {
			_ = root.Chmod(intruder, info.Mode()|0o700) // only a writable folder can be moved
		}
		aside := ".goppi-refused-" + strings.ToLower(rand.Text()[:8])
		movedTo = filepath.Join(aside, filepath.Base(intruder)+".refused")
		err = errors.Join(root.Mkdir(aside, 0o700), root.WriteFile(filepath.Join(aside, ".gitignore"), []byte("*\n"), 0o600), root.Rename(intruder, movedTo))
		movedTo = filepath.Join(w.dir, movedTo)
	}
	if w.want.target != "" {
		err = errors.Join(err, root.Symlink(w.want.target, w.name))
	}
	return movedTo, err
}
