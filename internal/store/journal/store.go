package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"goppi/internal/base/text"
)

const (
	extension = ".jsonl"
	// glance is how much of each end of a journal a listing reads.
	glance = 32 << 10
)

// A Store is the folder that holds the journals of all projects.
type Store string

// Path returns where the journal of a session of project belongs.
func (s Store) Path(project, id string) string {
	return filepath.Join(s.folder(project), id+extension)
}

// folder names a project readably, and tells projects apart by a hash, since
// many paths have the same readable form.
func (s Store) folder(project string) string {
	project = norm.NFC.String(project)
	readable := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '-'
	}, project)
	sum := sha256.Sum256([]byte(project))
	return filepath.Join(string(s), fmt.Sprintf("%s-%x", strings.TrimLeft(text.Tail(readable, 80), "-"), sum[:8]))
}

func idOf(path string) string { return strings.TrimSuffix(filepath.Base(path), extension) }

// A Summary is a session as a list shows it.
type Summary struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Project string    `json:"project"`
	Prompt  string    `json:"prompt"`
	Updated time.Time `json:"updated"`
	Size    int64     `json:"size"`
	Path    string    `json:"path"`
}

// List returns the sessions of project, or of all projects if that is empty,
// the latest first.
func (s Store) List(project string) ([]Summary, error) {
	sessions, err := s.files(project)
	buffer := make([]byte, glance)
	for i := range sessions {
		sessions[i].read(buffer)
	}
	return sessions, err
}

// Latest returns the session of project that was last written to, or nil.
func (s Store) Latest(project string) (*Summary, error) {
	sessions, err := s.files(project)
	if len(sessions) == 0 {
		return nil, err
	}
	return &sessions[0], err
}

// Find returns the session with the given id or name, or whose id starts with
// it. Sessions of project come before all others.
func (s Store) Find(project, key string) (*Summary, error) {
	if found := s.ByID(project, key); found != nil {
		return found, nil
	}
	for _, scope := range []string{project, ""} {
		sessions, err := s.List(scope)
		if err != nil {
			return nil, err
		}
		var ids []string
		sessions = slices.DeleteFunc(sessions, func(c Summary) bool {
			return norm.NFC.String(c.Name) != norm.NFC.String(key) && (len(key) < 8 || !strings.HasPrefix(c.ID, key))
		})
		for _, c := range sessions {
			ids = append(ids, c.ID)
		}
		if len(ids) == 1 {
			return &sessions[0], nil
		}
		if len(ids) > 1 {
			return nil, fmt.Errorf("%d sessions match %q; resume one by its id: %s", len(ids), key, strings.Join(ids[:min(len(ids), 5)], ", "))
		}
	}
	return nil, fmt.Errorf("no session has the id or name %q; \"goppi sessions --all\" lists them", key)
}

// ByID returns the session with the given id, in whatever project, or nil.
func (s Store) ByID(project, id string) *Summary {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return nil
	}
	name := parsed.String() + extension
	if found, ok := stat(filepath.Join(s.folder(project), name)); ok {
		return &found
	}
	folders, _ := s.folders("") // where nothing can be listed, nothing is found
	for _, folder := range folders {
		if found, ok := stat(filepath.Join(folder, name)); ok {
			return &found
		}
	}
	return nil
}

func (s Store) folders(project string) ([]string, error) {
	if project != "" {
		return []string{s.folder(project)}, nil
	}
	return children(string(s))
}

func children(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() || strings.HasSuffix(entry.Name(), extension) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

func (s Store) files(project string) ([]Summary, error) {
	folders, err := s.folders(project)
	var sessions []Summary
	for _, folder := range folders {
		paths, listErr := children(folder)
		err = errors.Join(err, listErr)
		for _, path := range paths {
			if found, ok := stat(path); ok {
				sessions = append(sessions, found)
			}
		}
	}
	slices.SortFunc(sessions, func(a, b Summary) int { return b.Updated.Compare(a.Updated) })
	return sessions, err
}

// stat leaves out an empty journal, whose session never began.
func stat(path string) (Summary, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return Summary{}, false
	}
	return Summary{ID: idOf(path), Path: path, Updated: info.ModTime(), Size: info.Size()}, true
}

// read fills in what the two ends of the journal say. One that cannot be read
// is still listed, by its id.
func (c *Summary) read(buffer []byte) {
	file, err := os.Open(c.Path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	n, _ := file.ReadAt(buffer, 0)
	first, _, _ := bytes.Cut(buffer[:n], []byte{'\n'})
	if e := parse(first); e != nil && e.Header != nil {
		c.Name, c.Project, c.Prompt = e.Header.Name, e.Header.Project, e.Header.Prompt
	}
	if c.Size > glance {
		n, _ = file.ReadAt(buffer, c.Size-glance)
	}
	for line := range bytes.Lines(buffer[:n]) {
		if bytes.HasPrefix(line, []byte(`{"type":"`+TypeTitle+`"`)) {
			if e := parse(line); e != nil {
				c.Name = e.Title
			}
		}
	}
}
