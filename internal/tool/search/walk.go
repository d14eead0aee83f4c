// Package search holds the tools that look through many files: Glob by their
// names and Grep by their content. Neither needs any other program.
package search

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"goppi/internal/tool"
	"goppi/internal/tool/search/ignore"
)

const (
	separator  = string(filepath.Separator)
	batchSize  = 64 // files that are handed to another worker together
	maxWorkers = 16
)

// An entry is a file or folder that a walk has come to.
type entry struct {
	fs.DirEntry
	path    string // absolute
	rel     string // from the walk's root, with slashes
	ignored bool   // by an ignore file, if the walk reads those
}

// A walk visits the files below a folder, in parallel and in no order. It stays
// out of .git, and follows no link below its root, so it cannot loop.
type walk struct {
	root        string
	hidden      func(absPath string) bool
	readIgnores bool
	wants       func(entry) bool // whether to enter a folder or visit a file
	newVisitor  func() visitor   // called once for each worker

	realRoot   string
	idle       chan visitor
	busy       sync.WaitGroup
	unreadable atomic.Int64 // folders
	crash      atomic.Pointer[error]
}

// A visitor is called by one goroutine at a time, so it can keep buffers.
type visitor func(entry)

func (w *walk) run(ctx context.Context) (err error) {
	if w.realRoot, err = filepath.EvalSymlinks(w.root); err != nil || isHidden(w.hidden, w.root, w.realRoot) {
		return err
	}
	// Spare workers keep the cores busy between two chances to hand over.
	w.idle = make(chan visitor, min(3*runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(w.idle) {
		w.idle <- w.newVisitor()
	}
	var rules ignore.Rules
	if w.readIgnores {
		rules = ignore.Above(w.realRoot)
	}
	w.descend(ctx, entry{path: w.root}, rules, nil) // every worker is idle, so one takes it
	w.busy.Wait()
	if crash := w.crash.Load(); crash != nil {
		return *crash
	}
	return ctx.Err()
}

// share gives a job to an idle worker, or does it now if there is none. Nothing
// is queued, so memory does not grow with the tree.
func (w *walk) share(mine visitor, job func(visitor)) {
	select {
	case other := <-w.idle:
		w.busy.Go(func() {
			defer func() { w.idle <- other }()
			if err := surviving(func() error { job(other); return nil }); err != nil {
				w.crash.Store(&err)
			}
		})
	default:
		job(mine)
	}
}

func (w *walk) descend(ctx context.Context, dir entry, rules ignore.Rules, mine visitor) {
	w.share(mine, func(visit visitor) { w.folder(ctx, dir, rules, visit) })
}

func (w *walk) folder(ctx context.Context, dir entry, rules ignore.Rules, visit visitor) {
	children, err := os.ReadDir(dir.path)
	if err != nil {
		w.unreadable.Add(1)
	}
	if w.readIgnores {
		rules = rules.Enter(w.realPath(dir), children)
	}
	files := make([]entry, 0, len(children))
	for _, child := range children {
		if ctx.Err() != nil {
			return
		}
		e := entry{DirEntry: child, path: join(dir.path, child.Name())}
		e.rel = filepath.ToSlash(strings.TrimPrefix(e.path[len(w.root):], separator))
		realPath := w.realPath(e)
		e.ignored = rules.Ignores(realPath, e.IsDir())
		switch {
		case e.Name() == ".git" || !w.wants(e) || isHidden(w.hidden, e.path, realPath):
		case e.IsDir():
			w.descend(ctx, e, rules, visit)
		default:
			files = append(files, e)
		}
	}
	for batch := range slices.Chunk(files, batchSize) {
		w.share(visit, func(visit visitor) {
			for _, e := range batch {
				if ctx.Err() == nil {
					visit(e)
				}
			}
		})
	}
}

func (w *walk) realPath(e entry) string {
	switch {
	case w.realRoot == w.root:
		return e.path
	case e.rel == "":
		return w.realRoot
	}
	return join(w.realRoot, filepath.FromSlash(e.rel))
}

// join is filepath.Join for parts that are clean already.
func join(dir, name string) string { return strings.TrimSuffix(dir, separator) + separator + name }

// isHidden asks under both names of a file, so that a link is no way around a rule.
func isHidden(hidden func(string) bool, path, realPath string) bool {
	return hidden != nil && (hidden(path) || realPath != path && hidden(realPath))
}

// await runs work and returns its error, or ctx's as soon as that is done. One
// slow disk or huge line must not hold up an interrupt; work stops soon after.
func await(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- surviving(work) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// surviving turns a panic into an error. The pipeline can do that only for its own goroutine.
func surviving(work func() error) (err error) {
	defer tool.RecoverTo(&err)
	return work()
}
