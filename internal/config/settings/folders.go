package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"

	"goppi/internal/base/env"
)

// Folders are the user's own places.
type Folders struct {
	Home   string
	Claude string // Claude Code's configuration, which goppi only reads
	Config string // goppi's
	Data   string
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
		Home:   filepath.Clean(home),
		Claude: cmp.Or(vars["CLAUDE_CONFIG_DIR"], filepath.Join(home, ".claude")),
		Config: xdg("XDG_CONFIG_HOME", ".config"),
		Data:   xdg("XDG_DATA_HOME", ".local/share"),
	}, nil
}
