package search

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A ranking counts what it is given but keeps only the first few, in order. It
// is safe for concurrent use.
type ranking[T any] struct {
	keep    int
	compare func(a, b T) int

	mu    sync.Mutex
	items []T
	total int
}

func (r *ranking[T]) add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total++
	if r.items = append(r.items, item); len(r.items) > 2*r.keep+1024 {
		r.trim()
	}
}

// first returns the items kept, and how many there were in all.
func (r *ranking[T]) first() (items []T, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trim()
	return slices.Clone(r.items), r.total
}

func (r *ranking[T]) trim() {
	slices.SortFunc(r.items, r.compare)
	r.items = r.items[:min(r.keep, len(r.items))]
}

// relative returns path as the model is shown it: from cwd, if it is inside.
func relative(cwd, path string) string {
	if rel, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// statRoot describes the file or folder that a search was told to look in.
func statRoot(cwd, path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist (the current folder is %s)", path, cwd)
	}
	return info, err
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func unreadableNote(folders int) string {
	return "[" + plural(folders, "folder") + " could not be read.]"
}

// A page takes the lines of output from an offset on, up to a limit.
type page struct {
	skip, limit int
	lines       []string
	full        bool // a line was turned away
}

func (p *page) add(line string) {
	switch {
	case p.skip > 0:
		p.skip--
	case len(p.lines) < p.limit:
		p.lines = append(p.lines, line)
	default:
		p.full = true
	}
}

// head returns the first lines, up to size bytes of them.
func (p *page) head(size int) []string {
	for i, line := range p.lines {
		if size -= len(line); size < 0 {
			return p.lines[:i]
		}
	}
	return p.lines
}
