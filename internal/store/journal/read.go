package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"goppi/internal/base/codec"
)

// maxLine is above any line that goppi writes. A longer one is damage.
const maxLine = 256 << 20

// findings is what a scan learns of a file.
type findings struct {
	size    int64 // up to the end of the last whole line
	unended bool  // that line lacks only its newline
	damaged []int
}

// scan passes each readable line to visit. A damaged line costs only itself.
func scan(file io.Reader, visit func(e *Entry, line []byte) error) (findings, error) {
	var found findings
	lines := bufio.NewReaderSize(file, 256<<10)
	var buffer []byte
	for number := 1; ; number++ {
		line, size, err := readLine(lines, buffer[:0])
		if err != nil && !errors.Is(err, io.EOF) {
			return found, err
		}
		buffer = line
		last := err != nil
		// After a power cut, lost blocks read as NULs, with whole lines behind them.
		line = bytes.TrimSpace(line[bytes.LastIndexByte(line, 0)+1:])
		e := parse(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if e == nil && last {
			return found, nil // a write that never finished
		}
		if e == nil && len(line) > 0 || size > int64(len(buffer)) || bytes.IndexByte(buffer, 0) >= 0 {
			found.damaged = append(found.damaged, number)
		}
		if e != nil {
			if e.Header != nil && e.Header.Format > Format {
				return found, fmt.Errorf("a newer goppi wrote this session (format %d; this one reads up to %d)", e.Header.Format, Format)
			}
			if err := visit(e, line); err != nil {
				return found, err
			}
		}
		if found.size += size; last {
			found.unended = true
			return found, nil
		}
	}
}

// readLine returns the next line and its size in the file. Of a line over the
// limit it returns only the end.
func readLine(r *bufio.Reader, line []byte) ([]byte, int64, error) {
	for size := int64(0); ; {
		piece, err := r.ReadSlice('\n')
		if size += int64(len(piece)); len(line) > maxLine || bytes.IndexByte(piece, 0) >= 0 {
			line = line[:0]
		}
		if line = append(line, piece...); !errors.Is(err, bufio.ErrBufferFull) {
			return line, size, err
		}
	}
}

// parse returns nil for a line that is damaged. A line of an unknown type may
// use known names in other ways, and is not.
func parse(line []byte) *Entry {
	var e Entry
	err := codec.Decode(line, &e)
	missing := false
	switch e.Type {
	case TypeUser, TypeAssistant:
		missing = e.Transcript == nil || e.Message == nil || e.Message.Role != e.Type
	case TypeHeader:
		missing = e.Header == nil
	case TypeContext:
		missing = e.Context == nil
	case TypeCut:
		missing = e.Cut == nil
	case TypeChecklist:
		missing = e.Edits == nil && e.Letter == ""
	case TypeProcess, TypeEnded:
		missing = e.Process == nil
	case "":
		missing = true
	default:
		if err != nil && codec.Decode(line, new(codec.Raw)) == nil {
			return &Entry{Type: e.Type}
		}
	}
	if err != nil || missing {
		return nil
	}
	return &e
}

// Read passes each entry of a journal to apply, without locking it, and returns
// the numbers of the lines that could not be read.
func Read(path string, apply func(*Entry)) ([]int, error) {
	found, err := scanFile(path, func(e *Entry, _ []byte) error {
		apply(e)
		return nil
	})
	return found.damaged, err
}

// ReadType passes visit the entries of one type, and parses no other line.
func ReadType(path, entryType string, visit func(*Entry)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines, start := bufio.NewReaderSize(file, 256<<10), []byte(`{"type":"`+entryType+`"`)
	for line := []byte(nil); err == nil; {
		if line, _, err = readLine(lines, line[:0]); bytes.HasPrefix(line, start) {
			if e := parse(line); e != nil {
				visit(e)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func scanFile(path string, visit func(*Entry, []byte) error) (findings, error) {
	file, err := os.Open(path)
	if err != nil {
		return findings{}, err
	}
	defer func() { _ = file.Close() }()
	found, err := scan(file, visit)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return found, err
}

// Fork copies the journal at from, which may be in use, to a new session of
// project. It returns the numbers of the lines that could not be copied.
func Fork(from, to, project string) (damaged []int, err error) {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(filepath.Dir(to), "fork-*") // so that half a copy is never listed
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = draft.Close(), os.Remove(draft.Name()) }()

	out := bufio.NewWriter(draft)
	label := func(path string) []byte { return []byte(`"sessionId":"` + idOf(path) + `"`) }
	oldLabel, newLabel := label(from), label(to)
	found, err := scanFile(from, func(e *Entry, line []byte) error {
		switch e.Type {
		case TypeProcess, TypeEnded, TypeTitle:
			return nil // the commands and the name stay the original's
		case TypeHeader:
			e.Timestamp, e.Header.Project, e.Header.Name = Now(), project, ""
			e.Header.Ancestors = append(e.Header.Ancestors, idOf(from))
			line = codec.Encode(e)
		}
		_, err := out.Write(append(bytes.Replace(line, oldLabel, newLabel, 1), '\n'))
		return err
	})
	if err = errors.Join(err, out.Flush(), draft.Sync()); err != nil {
		return nil, err
	}
	return found.damaged, os.Rename(draft.Name(), to)
}
