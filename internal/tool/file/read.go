package file

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"

	"goppi/internal/guard/permission"
	"goppi/internal/model"
	"goppi/internal/tool"
)

//go:embed read.md
var readDescription string

const readSchema = `{"type":"object","properties":{` +
	`"file_path":{"type":"string"},` +
	`"offset":{"type":"integer","minimum":0,"description":"First line, from 1"},` +
	`"limit":{"type":"integer","minimum":0,"description":"Number of lines"},` +
	`"pages":{"type":"string","description":"PDF only: \"3\" or \"1-5\""},` +
	`"allow_large":{"type":"boolean","description":"Double the size cap"}` +
	`},"required":["file_path"],"additionalProperties":false}`

const (
	defaultMaxTokens = 25000
	bytesPerToken    = 4
	bufferSize       = 64 << 10
)

// Limits bounds what one Read puts into the model's context.
type Limits struct {
	MaxTokens int // 0 means 25,000
}

type readInput struct {
	FilePath   string `json:"file_path"`
	Offset     int    `json:"offset"`
	Limit      int    `json:"limit"`
	Pages      string `json:"pages"`
	AllowLarge bool   `json:"allow_large"`
}

type readData struct {
	Type string `json:"type"`
	File any    `json:"file"`
}

// Read returns the tool that shows a text file, image, PDF or notebook.
func Read(ws *tool.Workspace, limits Limits) *tool.Tool {
	prepare := func(in readInput) (tool.Action, error) {
		path, err := locate(ws, in.FilePath)
		if err != nil {
			return tool.Action{}, err
		}
		r := reading{
			path:   path,
			first:  max(in.Offset, 1),
			limit:  in.Limit,
			pages:  in.Pages,
			budget: cmp.Or(limits.MaxTokens, defaultMaxTokens) * bytesPerToken,
		}
		if in.AllowLarge {
			r.budget *= 2
		}
		return tool.Action{
			Effects: permission.Effects{ReadOnly: true, Reads: []string{path}},
			Run:     func(ctx context.Context) (tool.Result, error) { return r.run(ctx, ws) },
		}, nil
	}
	return &tool.Tool{
		Name:        "Read",
		Description: readDescription,
		Schema:      readSchema,
		Uncapped:    true,
		Prepare:     tool.Typed(prepare),
	}
}

// A reading is one call of Read.
type reading struct {
	path   string
	first  int // line or cell, from 1
	limit  int // of lines or cells; 0 means none
	pages  string
	budget int // bytes of text

	size int64
	file *bufio.Reader
}

func (r reading) run(ctx context.Context, ws *tool.Workspace) (tool.Result, error) {
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	f, info, err := openRegular(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, notFound(ws, r.path)
	} else if err != nil {
		return tool.Result{}, err
	}
	defer func() { _ = f.Close() }() // which also ends a read that was abandoned
	realPath, err := filepath.EvalSymlinks(r.path)
	if err != nil {
		return tool.Result{}, err
	}
	r.size, r.file = info.Size(), bufio.NewReaderSize(f, int(min(max(info.Size(), sniffSize), bufferSize)))
	result, err := abandonable(ctx, func() (tool.Result, error) { return r.byKind(ctx) })
	if err != nil {
		return tool.Result{}, fmt.Errorf("cannot read %s: %w", r.path, err)
	}
	if page, isText := result.Data.(readData).File.(textData); !isText || page.counts() {
		result.Saw = []tool.Stamp{tool.StampOf(realPath, info)}
	}
	return result, nil
}

func (r reading) byKind(ctx context.Context) (tool.Result, error) {
	head, err := r.file.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return tool.Result{}, err
	}
	switch http.DetectContentType(head) {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return r.image()
	case "application/pdf":
		return r.pdf(ctx)
	}
	format := formatOf(head)
	if _, err := r.file.Discard(len(format.bom)); err != nil {
		return tool.Result{}, err
	}
	if format.utf16 != nil {
		r.file = bufio.NewReaderSize(format.utf16.NewDecoder().Reader(r.file), bufferSize)
	}
	if strings.EqualFold(filepath.Ext(r.path), ".ipynb") {
		return r.notebook()
	}
	return r.text()
}

// abandonable returns what work does, or ctx's error as soon as it is done.
// Decoders cannot be interrupted, and may panic on what they are given.
func abandonable(ctx context.Context, work func() (tool.Result, error)) (tool.Result, error) {
	var result tool.Result
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- fmt.Errorf("it could not be decoded: %v", p)
			}
		}()
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return tool.Result{}, ctx.Err()
	}
}

// mediaBlock returns an image or document block.
func mediaBlock(blockType, mediaType string, data []byte, alt string) model.Block {
	source := &model.Source{Type: "base64", MediaType: mediaType, Data: base64.StdEncoding.EncodeToString(data)}
	return model.Block{Type: blockType, Source: source, Alt: alt}
}
