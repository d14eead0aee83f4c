package tree

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot stores the present state of Top: tracked files and untracked ones that
// are not ignored, in submodules and nested repositories too. A file that the last
// snapshot had stays covered as long as it exists, so ignoring it hides no change.
func (s *Store) Snapshot(ctx context.Context) (ID, error) {
	if err := s.prepare(); err != nil {
		return "", err
	}
	settled := s.now().Add(-settling).UnixNano()
	last := s.recall()
	files, err := s.list(ctx, last.Files)
	if err != nil {
		return "", err
	}
	if last.ID != "" && maps.EqualFunc(files, last.Files, func(info fs.FileInfo, e entry) bool { return stampOf(info) == e.Stamp }) {
		return last.ID, nil
	}
	next, err := s.store(ctx, files, last, settled)
	if err != nil && last.ID != "" && ctx.Err() == nil {
		next, err = s.store(ctx, files, memo{}, settled) // the last snapshot's objects may be lost
	}
	if err != nil {
		return "", err
	}
	return next.ID, s.remember(next)
}

// store uses fast-import, which takes bytes as they are, whatever .gitattributes
// says, and needs no index to lock.
func (s *Store) store(ctx context.Context, files map[string]fs.FileInfo, last memo, settled int64) (memo, error) {
	next := memo{Files: make(map[string]entry, len(files))}
	in, feed := io.Pipe()
	fed := make(chan error, 1)
	go func() {
		err := s.feed(bufio.NewWriterSize(feed, 64<<10), files, last, next.Files, settled)
		_ = feed.Close()
		fed <- err
	}()
	var out strings.Builder
	err := s.git(ctx, call{args: []string{"fast-import", "--quiet", "--done", "--depth=0"}, in: in, out: &out, environ: []string{
		// Otherwise glibc gives zlib's memory back after each file, which takes most of the time.
		"MALLOC_TRIM_THRESHOLD_=67108864",
	}})
	_ = in.Close()
	if cause := <-fed; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return memo{}, cause
	}
	if err != nil {
		return memo{}, err
	}
	next.ID = ID(strings.TrimSpace(strings.TrimPrefix(out.String(), "040000 tree ")))
	return next, check(next.ID)
}

// feed writes what has changed since last, and fills in entries.
func (s *Store) feed(w *bufio.Writer, files map[string]fs.FileInfo, last memo, entries map[string]entry, settled int64) error {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) } // w keeps its first error
	// Two imports at once that make the same pack trip over each other, hence the random name.
	say("commit refs/heads/none\ncommitter %s <> 0 +0000\ndata 0\n", rand.Text())
	if len(last.Files) > 0 {
		say("M 040000 %s \"\"\n", last.ID)
	}
	for name := range last.Files {
		if files[name] == nil {
			say("D %s\n", quote(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		info, old := files[name], last.Files[name]
		mark := stampOf(info)
		if mark == old.Stamp {
			entries[name] = old
			continue
		}
		data, err := s.content(filepath.Join(s.Top(), name), info)
		if errors.Is(err, fs.ErrNotExist) {
			say("D %s\n", quote(name))
			continue
		} else if err != nil {
			return err
		}
		e := entry{Mode: modeOf(info), Object: objectName(data)}
		if mark.Changed < settled {
			e.Stamp = mark
		}
		entries[name] = e
		if e.Mode != old.Mode || e.Object != old.Object {
			say("M %s inline %s\ndata %d\n", e.Mode, quote(name), len(data))
			if _, err := w.Write(data); err != nil {
				return err
			}
			say("\n")
		}
	}
	// The branch is reset so that none is written, which would take a lock.
	say("ls \"\"\n\nreset refs/heads/none\n\ndone\n")
	return w.Flush()
}

func quote(name string) string {
	for _, swap := range [][2]string{{`\`, `\\`}, {`"`, `\"`}, {"\n", `\n`}} {
		name = strings.ReplaceAll(name, swap[0], swap[1])
	}
	return `"` + name + `"`
}
