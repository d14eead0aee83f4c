package checklist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goppi/internal/base/atomicfile"
	"goppi/internal/base/codec"
)

// An Inbox is the folder where the person's changes wait for a session, since
// only the session itself writes its journal.
type Inbox string

// A Letter is one file in an inbox.
type Letter struct {
	Name    string
	Changes []Change
}

// Send leaves changes in the inbox.
func (in Inbox) Send(changes ...Change) error {
	if err := os.MkdirAll(string(in), 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%d.json", time.Now().UnixNano(), os.Getpid())
	return atomicfile.Write(filepath.Join(string(in), name), codec.Encode(changes), 0o600)
}

// Letters returns what is waiting, the oldest first.
func (in Inbox) Letters() (letters []Letter, err error) {
	files, err := os.ReadDir(string(in))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		letter, path := Letter{Name: file.Name()}, filepath.Join(string(in), file.Name())
		if !strings.HasSuffix(letter.Name, ".json") {
			continue // still being written
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = codec.Decode(data, &letter.Changes)
		}
		if err == nil {
			letters = append(letters, letter)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return letters, fmt.Errorf("%s holds an edit of a checklist and cannot be read; mend or delete it: %w", path, err)
		}
	}
	return letters, err
}

// Discard removes a letter that has been taken in.
func (in Inbox) Discard(name string) error { return os.Remove(filepath.Join(string(in), name)) }
