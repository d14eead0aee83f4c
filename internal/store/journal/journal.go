package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"goppi/internal/base/codec"
)

const (
	// syncDelay bounds what a power cut can lose. A killed process loses nothing,
	// as every line is with the kernel before Append returns.
	syncDelay = 500 * time.Millisecond
	// lockWait lets a process that is just ending release its lock.
	lockWait = 250 * time.Millisecond
)

// ErrInUse means that another process has the session open.
var ErrInUse = errors.New("is open in another goppi; end that one, or go on in a copy with --fork-session")

// A Journal is a session's file, locked and open for appending.
type Journal struct {
	id   string
	file *os.File
	lock *flock.Flock
	size int64
	torn bool // bytes after size must go before the next line

	title   string // a name that the header lacks
	titleAt int64
	unsaved atomic.Bool
}

// Create starts an empty journal.
func Create(path string) (*Journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	j, err := open(path, os.O_CREATE)
	if err == nil && j.size > 0 {
		return nil, errors.Join(fmt.Errorf("session %s: %w", j.id, fs.ErrExist), j.Close())
	}
	return j, err
}

// Open passes each entry of an existing journal to apply, and returns the
// journal and the numbers of the lines that could not be read.
func Open(path string, apply func(*Entry)) (*Journal, []int, error) {
	j, err := open(path, 0)
	if err != nil {
		return nil, nil, err
	}
	found, err := scan(j.file, func(e *Entry, _ []byte) error {
		if e.Type == TypeTitle {
			j.title = e.Title
		}
		apply(e)
		return nil
	})
	if err == nil && found.unended {
		_, err = j.file.WriteAt([]byte{'\n'}, found.size)
		found.size++
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), j.Close())
	}
	j.torn, j.size = found.size < j.size, found.size
	return j, found.damaged, nil
}

func open(path string, flag int) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flag, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{id: idOf(path), file: file, lock: flock.New(path)}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err = j.lock.TryLockContext(ctx, lockWait/25); errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("session %s %w", j.id, ErrInUse)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = file.Stat()
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	j.size = info.Size()
	return j, nil
}

// Append writes entries, all or none.
func (j *Journal) Append(entries ...*Entry) error {
	var lines []byte
	title := j.title
	for _, e := range entries {
		lines = appendLine(lines, e)
		if e.Type == TypeTitle {
			title = e.Title
		}
	}
	// A listing reads only the ends of a journal, so a name is kept near the end.
	titleAt := j.titleAt
	if end := j.size + int64(len(lines)); title != "" && end-titleAt > glance/2 {
		lines, titleAt = appendLine(lines, &Entry{Type: TypeTitle, SessionID: j.id, Timestamp: Now(), Title: title}), end
	}
	if err := j.write(lines); err != nil {
		return fmt.Errorf("cannot save the session: %w", err)
	}
	j.title, j.titleAt = title, titleAt
	return nil
}

func appendLine(lines []byte, e *Entry) []byte {
	return append(append(lines, codec.Encode(e)...), '\n')
}

func (j *Journal) write(lines []byte) error {
	if j.torn {
		if err := j.file.Truncate(j.size); err != nil {
			return err
		}
		j.torn = false
	}
	if _, err := j.file.WriteAt(lines, j.size); err != nil {
		j.torn = j.file.Truncate(j.size) != nil // a full disk leaves part of a line
		return err
	}
	j.size += int64(len(lines))
	if j.unsaved.CompareAndSwap(false, true) {
		time.AfterFunc(syncDelay, func() { _ = j.sync() }) // Close reports what lasts
	}
	return nil
}

func (j *Journal) sync() error {
	if !j.unsaved.Swap(false) {
		return nil
	}
	err := j.file.Sync()
	if err != nil {
		j.unsaved.Store(true)
	}
	return err
}

// Close flushes the journal to the disk and unlocks it.
func (j *Journal) Close() error {
	return errors.Join(j.sync(), j.file.Close(), j.lock.Close())
}

// Now returns the time as entries record it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
