package search

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"goppi/internal/guard/permission"
	"goppi/internal/tool"
)

//go:embed glob.md
var globDescription string

const globSchema = `{"type":"object","properties":{` +
	`"pattern":{"type":"string"},` +
	`"path":{"type":"string","description":"Folder to start from; default the current one"}` +
	`},"required":["pattern"],"additionalProperties":false}`

const (
	maxGlobResults = 100
	globTimeLimit  = 20 * time.Second
)

type globInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

type globData struct {
	DurationMs   int64    `json:"durationMs"`
	NumFiles     int      `json:"numFiles"`
	Filenames    []string `json:"filenames"`
	Truncated    bool     `json:"truncated"`
	TotalMatches int      `json:"totalMatches"`
	TimedOut     bool     `json:"timedOut,omitzero"`
}

// Glob returns the tool that finds files by name. Files and folders for which
// hidden is true are left out; it may be nil, and is called concurrently.
func Glob(ws *tool.Workspace, hidden func(absPath string) bool) *tool.Tool {
	prepare := func(in globInput) (tool.Action, error) {
		g := &globbing{cwd: ws.Cwd(), start: ws.Abs(in.Path), hidden: hidden}
		var err error
		if g.globs, err = parseGlobs(ws, g.start, in.Pattern); err != nil {
			return tool.Action{}, err
		}
		g.shallow = !strings.Contains(in.Pattern, "/")
		return tool.Action{Effects: permission.Effects{ReadOnly: true, Reads: g.bases()}, Run: g.run}, nil
	}
	return &tool.Tool{Name: "Glob", Description: globDescription, Schema: globSchema, Prepare: tool.Typed(prepare)}
}

// A globbing is one call of Glob.
type globbing struct {
	cwd, start string
	globs      []glob
	shallow    bool // the pattern names no folder
	hidden     func(string) bool
}

type datedFile struct {
	path     string
	modified time.Time
}

func newestFirst(a, b datedFile) int {
	return cmp.Or(b.modified.Compare(a.modified), strings.Compare(a.path, b.path))
}

// bases returns the folders that are walked.
func (g *globbing) bases() (bases []string) {
	for _, glob := range g.globs {
		if !slices.Contains(bases, glob.base) {
			bases = append(bases, glob.base)
		}
	}
	return bases
}

func (g *globbing) run(ctx context.Context) (tool.Result, error) {
	began := time.Now()
	if info, err := statRoot(g.cwd, g.start); err != nil {
		return tool.Result{}, err
	} else if !info.IsDir() {
		return tool.Result{}, fmt.Errorf("%s is not a folder", g.start)
	}
	found := &ranking[datedFile]{keep: maxGlobResults, compare: newestFirst}
	var unreadable atomic.Int64
	limited, cancel := context.WithTimeout(ctx, globTimeLimit)
	defer cancel()
	timedOut := await(limited, func() error {
		for _, base := range g.bases() {
			unreadable.Add(g.collect(limited, base, found))
		}
		return limited.Err()
	}) != nil
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}

	files, total := found.first()
	data := globData{NumFiles: len(files), Truncated: total > len(files), TotalMatches: total, TimedOut: timedOut}
	for _, f := range files {
		data.Filenames = append(data.Filenames, relative(g.cwd, f.path))
	}
	data.DurationMs = time.Since(began).Milliseconds()
	result := tool.Textf("%s", strings.Join(slices.Concat(data.Filenames, g.notes(data, int(unreadable.Load()))), "\n"))
	result.Data = data
	return result, nil
}

// collect adds the matches below base, and returns how many folders it could not read.
func (g *globbing) collect(ctx context.Context, base string, found *ranking[datedFile]) int64 {
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		return 0
	}
	w := walk{
		root:   base,
		hidden: g.hidden,
		wants: func(e entry) bool {
			if e.IsDir() {
				return slices.ContainsFunc(g.globs, func(p glob) bool { return p.base == base && p.reaches(e.rel) })
			}
			// Bases may overlap, so a file belongs to the first glob that matches it.
			i := slices.IndexFunc(g.globs, func(p glob) bool { return p.matches(e.path) })
			return i >= 0 && g.globs[i].base == base
		},
		newVisitor: func() visitor {
			return func(e entry) {
				if info, err := os.Stat(e.path); err == nil && !info.IsDir() {
					found.add(datedFile{e.path, info.ModTime()})
				}
			}
		},
	}
	if err := w.run(ctx); errors.Is(err, fs.ErrPermission) {
		return 1
	}
	return w.unreadable.Load()
}

func (g *globbing) notes(data globData, unreadable int) (notes []string) {
	switch {
	case data.TimedOut:
		notes = append(notes, fmt.Sprintf("[Stopped after %v and %s; narrow the search.]", globTimeLimit, plural(data.TotalMatches, "file")))
	case data.Truncated:
		notes = append(notes, fmt.Sprintf("[The newest %d of %d files.]", data.NumFiles, data.TotalMatches))
	case data.NumFiles == 0 && g.shallow:
		notes = append(notes, "No files match in this folder; start with **/ to look below it.")
	case data.NumFiles == 0:
		notes = append(notes, "No files match.")
	}
	if unreadable > 0 {
		notes = append(notes, unreadableNote(unreadable))
	}
	return notes
}
