package search

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"goppi/internal/guard/permission"
	"goppi/internal/tool"
	"goppi/internal/tool/search/match"
)

//go:embed grep.md
var grepDescription string

const grepSchema = `{"type":"object","properties":{` +
	`"pattern":{"type":"string"},` +
	`"path":{"type":"string","description":"File or folder; default the current folder"},` +
	`"glob":{"type":"string","description":"Files to search: \"*.{ts,tsx}\", \"src/**,!*_test.go\""},` +
	`"type":{"type":"string","description":"go, py, js, rust..."},` +
	`"output_mode":{"type":"string","enum":["files_with_matches","content","count"]},` +
	`"-A":{"type":"integer","minimum":0},` +
	`"-B":{"type":"integer","minimum":0},` +
	`"-C":{"type":"integer","minimum":0},` +
	`"context":{"type":"integer","minimum":0,"description":"Same as -C"},` +
	`"-n":{"type":"boolean","description":"Line numbers; default true"},` +
	`"-i":{"type":"boolean"},` +
	`"-o":{"type":"boolean"},` +
	`"multiline":{"type":"boolean","description":"Matches may span lines, and . matches a newline"},` +
	`"head_limit":{"type":"integer","minimum":0,"description":"Most lines of output; default 250, 0 for all"},` +
	`"offset":{"type":"integer","minimum":0,"description":"Lines of output to skip"}` +
	`},"required":["pattern"],"additionalProperties":false}`

const (
	modeFiles   = "files_with_matches"
	modeContent = "content"
	modeCount   = "count"

	defaultHeadLimit = 250
	maxHeadLimit     = 50_000
	maxOffset        = 1_000_000
	maxContext       = 1000
	maxDataSize      = 64 << 10
)

type grepInput struct {
	Pattern      string `json:"pattern"`
	Path         string `json:"path"`
	Glob         string `json:"glob"`
	Type         string `json:"type"`
	OutputMode   string `json:"output_mode"`
	After        *int   `json:"-A"`
	Before       *int   `json:"-B"`
	Around       int    `json:"-C"`
	Context      int    `json:"context"`
	LineNumbers  *bool  `json:"-n"`
	IgnoreCase   bool   `json:"-i"`
	OnlyMatching bool   `json:"-o"`
	Multiline    bool   `json:"multiline"`
	HeadLimit    *int   `json:"head_limit"`
	Offset       int    `json:"offset"`
}

type grepData struct {
	Mode          string   `json:"mode"`
	NumFiles      int      `json:"numFiles"`
	Filenames     []string `json:"filenames"`
	Content       string   `json:"content,omitempty"`
	NumLines      int      `json:"numLines,omitzero"`
	NumMatches    int      `json:"numMatches,omitzero"`
	AppliedLimit  int      `json:"appliedLimit,omitzero"`
	AppliedOffset int      `json:"appliedOffset,omitzero"`
}

// Grep returns the tool that finds files by their content. Files and folders for
// which hidden is true are left out; it may be nil, and is called concurrently.
func Grep(ws *tool.Workspace, hidden func(absPath string) bool) *tool.Tool {
	prepare := func(in grepInput) (tool.Action, error) {
		g, err := newGrepping(ws, in, hidden)
		if err != nil {
			return tool.Action{}, err
		}
		return tool.Action{Effects: permission.Effects{ReadOnly: true, Reads: []string{g.root}}, Run: g.run}, nil
	}
	return &tool.Tool{Name: "Grep", Description: grepDescription, Schema: grepSchema, Prepare: tool.Typed(prepare)}
}

// A grepping is one call of Grep. It first finds the files that match, in
// parallel, and then reads again the few whose lines are shown. So the order is
// fixed, and no match is held in memory unless it is shown.
type grepping struct {
	cwd, root     string
	hidden        func(string) bool
	pattern       *match.Pattern
	multiline     bool
	filter        fileFilter
	mode          string
	style         style
	offset, limit int
}

func newGrepping(ws *tool.Workspace, in grepInput, hidden func(string) bool) (g *grepping, err error) {
	around := cmp.Or(in.Context, in.Around)
	g = &grepping{
		cwd:       ws.Cwd(),
		root:      ws.Abs(in.Path),
		hidden:    hidden,
		multiline: in.Multiline,
		mode:      cmp.Or(in.OutputMode, modeFiles),
		style: style{
			before:       *cmp.Or(in.Before, &around),
			after:        *cmp.Or(in.After, &around),
			numbered:     *cmp.Or(in.LineNumbers, new(true)),
			onlyMatching: in.OnlyMatching,
		},
		offset: in.Offset,
		limit:  min(cmp.Or(*cmp.Or(in.HeadLimit, new(defaultHeadLimit)), maxHeadLimit), maxHeadLimit),
	}
	if g.offset > maxOffset || max(g.style.before, g.style.after) > maxContext {
		return nil, fmt.Errorf("offset may be at most %d, and context at most %d lines", maxOffset, maxContext)
	}
	if g.pattern, err = match.Compile(in.Pattern, match.Options{IgnoreCase: in.IgnoreCase, Multiline: in.Multiline}); err != nil {
		return nil, err
	}
	g.filter, err = newFileFilter(in.Glob, in.Type, g.cwd, g.root)
	return g, err
}

func (g *grepping) run(ctx context.Context) (tool.Result, error) {
	var result tool.Result
	if err := await(ctx, func() error {
		found, err := g.find(ctx)
		if err == nil {
			result = g.report(ctx, found)
		}
		return cmp.Or(err, ctx.Err())
	}); err != nil {
		return tool.Result{}, err
	}
	return result, nil
}

type countedFile struct {
	path  string
	count int // of its matching lines in count mode, otherwise 1
}

type findings struct {
	files      ranking[countedFile]
	lines      atomic.Int64
	failures   ranking[string]
	unreadable int  // folders
	oneFile    bool // the root is a file
}

func (g *grepping) find(ctx context.Context) (*findings, error) {
	info, err := statRoot(g.cwd, g.root)
	if err != nil {
		return nil, err
	}
	found := &findings{
		files: ranking[countedFile]{
			keep:    g.offset + g.limit + 1,
			compare: func(a, b countedFile) int { return strings.Compare(a.path, b.path) },
		},
		failures: ranking[string]{keep: 1, compare: strings.Compare},
		oneFile:  !info.IsDir(),
	}
	if found.oneFile {
		realPath, err := filepath.EvalSymlinks(g.root)
		switch {
		case err != nil:
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is a pipe, socket or device, not a regular file", g.root)
		case !isHidden(g.hidden, g.root, realPath):
			g.newVisitor(ctx, found)(entry{path: g.root})
		}
		return found, err
	}
	w := walk{
		root:        g.root,
		hidden:      g.hidden,
		readIgnores: true,
		wants:       g.filter.wants,
		newVisitor:  func() visitor { return g.newVisitor(ctx, found) },
	}
	err = w.run(ctx)
	found.unreadable = int(w.unreadable.Load())
	return found, err
}

func (g *grepping) newVisitor(ctx context.Context, found *findings) visitor {
	scanner, files := g.pattern.NewScanner(), reader{whole: g.multiline}
	return func(e entry) {
		count := 0
		err := files.read(ctx, e.path, func(chunk []byte) bool {
			chunk = scanner.Prepare(chunk)
			if g.mode == modeCount {
				for range scanner.Hits(chunk) {
					count++
				}
			} else if scanner.Has(chunk) {
				count = 1
				return false
			}
			return true
		})
		if count > 0 {
			found.files.add(countedFile{e.path, count})
			found.lines.Add(int64(count))
		}
		if err != nil && (found.oneFile || !errors.Is(err, errBinary)) {
			found.failures.add(fmt.Sprintf("%s: %v", relative(g.cwd, e.path), err))
		}
	}
}

func (g *grepping) report(ctx context.Context, found *findings) tool.Result {
	files, total := found.files.first()
	out := &page{skip: g.offset, limit: g.limit}
	p := printer{style: g.style, out: out, scanner: g.pattern.NewScanner(), files: reader{whole: g.multiline}}
	for _, f := range files {
		if out.full {
			break
		}
		switch name := relative(g.cwd, f.path); {
		case g.mode == modeFiles:
			out.add(name)
		case g.mode == modeCount:
			out.add(fmt.Sprintf("%s:%d", name, f.count))
		case found.oneFile:
			p.print(ctx, f.path, "")
		default:
			p.print(ctx, f.path, name)
		}
	}

	data := grepData{Mode: g.mode, NumFiles: total, AppliedOffset: g.offset}
	if out.full {
		data.AppliedLimit = g.limit
	}
	switch g.mode {
	case modeFiles:
		data.Filenames = out.head(maxDataSize)
	case modeCount:
		data.Content, data.NumMatches = strings.Join(out.head(maxDataSize), "\n"), int(found.lines.Load())
	default:
		data.Content, data.NumLines = strings.Join(out.head(maxDataSize), "\n"), len(out.lines)
	}
	result := tool.Textf("%s", strings.Join(slices.Concat(out.lines, g.notes(out, data, found)), "\n"))
	result.Data = data
	return result
}

func (g *grepping) notes(out *page, data grepData, found *findings) (notes []string) {
	extent := "Found in " + plural(data.NumFiles, "file")
	if g.mode == modeCount {
		extent = plural(data.NumMatches, "line") + " in " + plural(data.NumFiles, "file")
	}
	switch {
	case data.NumFiles == 0:
		notes = append(notes, "No matches.")
	case out.full:
		notes = append(notes, fmt.Sprintf("[%s; offset %d continues.]", extent, g.offset+len(out.lines)))
	case len(out.lines) == 0 && g.offset > 0:
		notes = append(notes, fmt.Sprintf("[%s; offset %d is past the end.]", extent, g.offset))
	case len(out.lines) == 0 || g.mode == modeCount && data.NumFiles > 1:
		notes = append(notes, "["+extent+".]")
	}
	if first, total := found.failures.first(); total > 0 {
		notes = append(notes, fmt.Sprintf("[%s not fully searched. %s]", plural(total, "file"), first[0]))
	}
	if found.unreadable > 0 {
		notes = append(notes, unreadableNote(found.unreadable))
	}
	return notes
}
