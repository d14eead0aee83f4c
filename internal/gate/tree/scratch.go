package tree

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const scratchPrefix = "goppi-scratch-"

// Scratch writes state id to a new folder under parent, and returns the folder in
// it that matches root. The restore paths are as in state from, so absent if it
// lacks them. Installed dependencies are linked in, so that tests can run.
func (s *Store) Scratch(ctx context.Context, parent string, id, from ID, restore []string) (dir string, remove func(), err error) {
	files, err := s.blend(ctx, id, from, restore)
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	holder, err := os.MkdirTemp(resolved(parent), scratchPrefix)
	if err != nil {
		return "", nil, err
	}
	root, top := s.places()
	c := replica{live: top, top: filepath.Join(holder, filepath.Base(top))} // some tools name things after the folder
	dir = filepath.Join(c.top, strings.TrimPrefix(root, top))
	if err = s.unpack(ctx, c, files); err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = c.linkDependencies(files)
	}
	if err != nil {
		removeAll(holder)
		return "", nil, err
	}
	return dir, func() { removeAll(holder) }, nil
}

func (s *Store) blend(ctx context.Context, id, from ID, restore []string) (map[string]entry, error) {
	if err := check(id); err != nil {
		return nil, err
	}
	files, err := s.entries(ctx, id)
	if err != nil || len(restore) == 0 {
		return files, err
	}
	if err := check(from); err != nil {
		return nil, err
	}
	old, err := s.entries(ctx, from)
	if err != nil {
		return nil, err
	}
	restored := map[string]bool{}
	for _, name := range restore {
		delete(files, name)
		if e, ok := old[name]; ok {
			files[name], restored[name] = e, true
		}
	}
	// Where a file has become a folder, or the reverse, the restored one wins.
	for name := range files {
		for up := path.Dir(name); up != "."; up = path.Dir(up) {
			if restored[name] {
				delete(files, up)
			} else if restored[up] {
				delete(files, name)
			}
		}
	}
	return files, nil
}

// A replica is a copy of the folder live, at top.
type replica struct{ live, top string }

func (s *Store) unpack(ctx context.Context, c replica, files map[string]entry) error {
	names := slices.Sorted(maps.Keys(files))
	var wanted strings.Builder
	for _, name := range names {
		wanted.WriteString(files[name].Object + "\n")
	}
	objects, out := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = out.CloseWithError(s.git(ctx, call{args: []string{"cat-file", "--batch", "--buffer"}, in: strings.NewReader(wanted.String()), out: out}))
	}()
	defer func() { _ = objects.Close(); <-ended }()
	r := bufio.NewReaderSize(objects, 64<<10)
	links := map[string]string{}
	for _, name := range names {
		var size int
		if _, err := fmt.Fscanf(r, files[name].Object+" blob %d\n", &size); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the stored copy of %s is lost: %w", name, err))
		}
		data := make([]byte, size+1)
		if _, err := io.ReadFull(r, data); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(c.top, path.Dir(name)), 0o755); err != nil {
			return err
		}
		if files[name].Mode == modeLink {
			links[name] = string(data[:size]) // last, so that nothing is written through one
		} else if err := c.write(name, files[name].Mode, data[:size]); err != nil {
			return err
		}
	}
	for name, target := range links {
		if err := c.link(name, target); err != nil {
			return err
		}
	}
	return nil
}

func (c replica) write(name, mode string, data []byte) error {
	perm := fs.FileMode(0o644)
	if mode == modeExecutable {
		perm = 0o755
	}
	if !bytes.HasPrefix(data, []byte(standIn)) {
		return os.WriteFile(filepath.Join(c.top, name), data, perm)
	}
	if bytes.HasPrefix(data, []byte(standIn+"unreadable")) {
		return nil
	}
	changed := fmt.Errorf("%s was too large to keep, and has changed since", name)
	if !isRegular(filepath.Join(c.live, name)) {
		return changed
	}
	source, err := os.Open(filepath.Join(c.live, name))
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	file, err := os.OpenFile(filepath.Join(c.top, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	sum, err := digest(io.TeeReader(source, file))
	if err = cmp.Or(err, file.Close()); err == nil && !bytes.Equal(sum, data) {
		return changed
	}
	return err
}

// link repeats a link. One that led into the live folder leads into the copy,
// and one that led out of it still reaches the same place.
func (c replica) link(name, target string) error {
	whole := target
	if !filepath.IsAbs(target) {
		whole = filepath.Join(c.live, path.Dir(name), target)
	}
	if rel, inside := below(c.live, whole); !inside && rel != "." {
		target = whole
	} else if filepath.IsAbs(target) {
		target = filepath.Join(c.top, rel)
	}
	return os.Symlink(target, filepath.Join(c.top, name))
}

// removeAll also removes the read-only folders that some test runs leave.
func removeAll(folder string) {
	if os.RemoveAll(folder) == nil {
		return
	}
	_ = filepath.WalkDir(folder, func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder)
}
