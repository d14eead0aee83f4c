package tool

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
)

// A Workspace is the state that one session's tools share: where they work,
// and which files the model has seen. It is safe for concurrent use.
type Workspace struct {
	Root string // where the session started; absolute, with links resolved
	Home string

	mu   sync.Mutex
	cwd  string
	seen map[string]Stamp
}

// NewWorkspace returns a workspace whose current folder is root.
func NewWorkspace(root, home string) *Workspace {
	return &Workspace{Root: root, Home: home, cwd: root, seen: map[string]Stamp{}}
}

// Cwd returns the shell's current folder.
func (w *Workspace) Cwd() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cwd
}

// SetCwd changes the folder that commands and relative paths start from.
func (w *Workspace) SetCwd(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cwd = dir
}

// Abs makes a path that the model wrote absolute and clean.
func (w *Workspace) Abs(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(w.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(w.Cwd(), path)
}

// A Stamp identifies one version of a file.
type Stamp struct {
	Path    string `json:"path"` // with links resolved
	Size    int64  `json:"size"`
	ModTime int64  `json:"modTime"` // Unix nanoseconds
}

// StampOf returns the stamp of the file that info describes.
func StampOf(realPath string, info fs.FileInfo) Stamp {
	return Stamp{Path: realPath, Size: info.Size(), ModTime: info.ModTime().UnixNano()}
}

// Remember notes that the model has seen these versions.
func (w *Workspace) Remember(stamps ...Stamp) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range stamps {
		w.seen[s.Path] = s
	}
}

// Seen returns the version of a file that the model last saw.
func (w *Workspace) Seen(realPath string) (Stamp, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s, ok := w.seen[realPath]
	return s, ok
}

// Forget is for a model that has lost all that it read.
func (w *Workspace) Forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.seen)
}
