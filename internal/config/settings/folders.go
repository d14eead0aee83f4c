package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"goppi/internal/base/env"
)

// Folders are the user's own places.
type Folders struct {
	Home   string
	Claude string // Claude Code's configuration, which goppi only reads
	Config string // goppi's
	Data   string
	Cache  string
	// ClaudeState is Claude Code's record of, among much else, trusted folders.
	ClaudeState string
	Managed     string // the administrator's
}

// FindFolders follows the XDG conventions, on macOS too, as command-line tools do.
func FindFolders(vars env.Vars) (Folders, error) {
	home := vars["HOME"]
	if runtime.GOOS == "windows" {
		home = vars["USERPROFILE"]
	}
	if !filepath.IsAbs(home) {
		return Folders{}, errors.New("HOME is not set to an absolute path, so there is nowhere to keep sessions")
	}
	xdg := func(name, usual string) string {
		if dir := vars[name]; filepath.IsAbs(dir) {
			return filepath.Join(dir, "goppi")
		}
		return filepath.Join(home, usual, "goppi")
	}
	return Folders{
		Home:        filepath.Clean(home),
		Claude:      cmp.Or(vars["CLAUDE_CONFIG_DIR"], filepath.Join(home, ".claude")),
		Config:      xdg("XDG_CONFIG_HOME", ".config"),
		Data:        xdg("XDG_DATA_HOME", ".local/share"),
		Cache:       xdg("XDG_CACHE_HOME", ".cache"),
		ClaudeState: filepath.Join(cmp.Or(vars["CLAUDE_CONFIG_DIR"], home), ".claude.json"),
		Managed:     strings.Replace(cmp.Or(managedFolder, usualManagedFolder()), "~", home, 1),
	}, nil
}

// managedFolder is set only by the linker, for tests and packagers. A variable
// would let users switch their administrator's policy off.
var managedFolder string

func usualManagedFolder() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// Abs makes a path from a setting absolute.
func (f Folders) Abs(path, from string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(f.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(from, path)
}
