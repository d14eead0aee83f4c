package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"goppi/internal/base/atomicfile"
	"goppi/internal/base/realpath"
	"goppi/internal/guard/permission"
	"goppi/internal/tool"
)

const (
	maxDocumentSize = 256 << 20
	maxOriginalSize = 64 << 10 // of the copy of a file in a result's Data
)

// A document is a file that is locked and loaded, to be changed.
type document struct {
	path     string // as the model knows it
	realPath string
	exists   bool
	stamp    tool.Stamp
	format   format
	text     string      // without the BOM; line endings and stray bytes are as on disk
	decided  atomic.Bool // either saving has begun or it never will
}

// changeAction returns the action that runs change on the file of that name.
func changeAction(ws *tool.Workspace, name string, change func(*document) (tool.Result, error)) (tool.Action, error) {
	path, err := locate(ws, name)
	if err != nil {
		return tool.Action{}, err
	}
	run := func(ctx context.Context) (tool.Result, error) {
		realPath, err := realpath.Of(path)
		if err != nil {
			return tool.Result{}, fmt.Errorf("cannot reach %s: %w", path, err)
		}
		unlock, err := lock(ctx, realPath)
		if err != nil {
			return tool.Result{}, err
		}
		doc := &document{path: path, realPath: realPath}
		return doc.changeUnless(ctx, func() (tool.Result, error) {
			defer unlock()
			if err := doc.load(); err != nil {
				return tool.Result{}, err
			}
			return change(doc)
		})
	}
	return tool.Action{Effects: permission.Effects{Writes: []string{path}}, Run: run}, nil
}

// changeUnless gives up on work as soon as ctx ends, unless it has begun to save.
func (d *document) changeUnless(ctx context.Context, work func() (tool.Result, error)) (tool.Result, error) {
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		if d.decided.CompareAndSwap(false, true) {
			giveUp()
		}
	})()
	return abandonable(waiting, work)
}

func (d *document) load() error {
	f, info, err := openRegular(d.realPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	raw, err := readAll(f, info.Size(), maxDocumentSize)
	if err == nil {
		d.exists, d.stamp, d.format = true, tool.StampOf(d.realPath, info), formatOf(raw)
		d.text, err = d.format.decode(raw)
	}
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", d.path, err)
	}
	return nil
}

// save makes text the file's content, and returns the stamp of that version.
func (d *document) save(text string) (tool.Stamp, error) {
	raw, err := d.format.encode(text)
	if err != nil {
		return tool.Stamp{}, err
	}
	if !d.decided.CompareAndSwap(false, true) {
		return tool.Stamp{}, context.Canceled
	}
	if err := os.MkdirAll(filepath.Dir(d.realPath), 0o777); err != nil {
		return tool.Stamp{}, err
	}
	if err := atomicfile.Write(d.realPath, raw, 0o666); err != nil {
		return tool.Stamp{}, err
	}
	info, err := os.Stat(d.realPath)
	if err != nil {
		return tool.Stamp{}, err
	}
	return tool.StampOf(d.realPath, info), nil
}

// original returns the text that was loaded, for Data; nil if none or too much.
func (d *document) original() *string {
	if !d.exists || len(d.text) > maxOriginalSize {
		return nil
	}
	return &d.text
}

// readAll reads a file of the given size, unless that is above limit.
func readAll(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", limit>>20)
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buf.ReadFrom(r)
	return buf.Bytes(), err
}
