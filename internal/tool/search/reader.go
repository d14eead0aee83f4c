package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	chunkSize = 64 << 10 // small enough to stay in the processor's cache

	maxLineSize  = 64 << 20
	maxWholeSize = 16 << 20 // of a file in multiline mode
)

var (
	errBinary   = errors.New("it is a binary file")
	errTooLarge = errors.New("it has a line over 64 MB or, in multiline mode, is over 16 MB")
)

// A reader passes files on as chunks of whole lines, in one reused buffer.
type reader struct {
	whole bool // a file is one chunk
	buf   []byte
}

// read calls use with each chunk of the file's text until that returns false. As
// in ripgrep, the first NUL makes the rest of a file binary.
func (r *reader) read(ctx context.Context, path string, use func(chunk []byte) bool) error {
	// os.Open would add five system calls, for a poller that files have no use for.
	const flags = syscall.O_RDONLY | syscall.O_CLOEXEC | syscall.O_NONBLOCK
	fd, err := syscall.Open(path, flags, 0)
	for errors.Is(err, syscall.EINTR) {
		fd, err = syscall.Open(path, flags, 0)
	}
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()
	return r.split(ctx, readFunc(func(p []byte) (int, error) { return syscall.Read(fd, p) }), use)
}

func (r *reader) split(ctx context.Context, from io.Reader, use func([]byte) bool) error {
	if len(r.buf) != chunkSize { // so a huge line's buffer is not kept
		r.buf = make([]byte, chunkSize)
	}
	held := 0 // bytes of a line whose end is still to come
	for first := true; ctx.Err() == nil; first = false {
		if held == len(r.buf) {
			if held >= maxLineSize || r.whole && held >= maxWholeSize {
				return errTooLarge
			}
			r.buf = append(r.buf, make([]byte, held)...)
		}
		n, err := from.Read(r.buf[held:])
		fresh := r.buf[held : held+n]
		switch {
		case errors.Is(err, io.EOF) && n == 0:
			if held > 0 {
				use(r.buf[:held])
			}
			return nil
		case err != nil && n == 0:
			return err
		case first && hasBOM(fresh):
			decoder := unicode.BOMOverride(transform.Nop)
			from = transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(fresh)), from), decoder)
			continue
		case bytes.IndexByte(fresh, 0) >= 0:
			return errBinary
		}
		held += n
		if last := bytes.LastIndexByte(fresh, '\n'); last >= 0 && !r.whole {
			end := held - n + last + 1
			if !use(r.buf[:end]) {
				return nil
			}
			held = copy(r.buf, r.buf[end:held])
		}
	}
	return ctx.Err()
}

func hasBOM(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\uFEFF")) ||
		bytes.HasPrefix(head, []byte("\xFF\xFE")) || bytes.HasPrefix(head, []byte("\xFE\xFF"))
}

// A readFunc is an io.Reader made of the read system call.
type readFunc func([]byte) (int, error)

func (read readFunc) Read(p []byte) (int, error) {
	for {
		switch n, err := read(p); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}
