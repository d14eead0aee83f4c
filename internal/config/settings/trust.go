package settings

import (
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/text/unicode/norm"

	"goppi/internal/base/codec"
	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
	"goppi/internal/base/text"
)

// maxStateSize allows for the years of history in some users' ~/.claude.json.
const maxStateSize = 256 << 20

// TrustedFolder returns what trusting the project would cover: its repository,
// with all worktrees, or else the folder itself.
func (o Options) TrustedFolder() string {
	if repo, ok := git.Find(o.Root); ok && repo.Root != o.home() {
		return repo.Main().Root
	}
	return o.Root
}

func (o Options) home() string {
	home, _ := realpath.Of(o.Folders.Home)
	return home
}

func (o Options) trustFile() string { return filepath.Join(o.Folders.Config, "trusted.json") }

// Trusted reports whether the project's settings count in full.
func (o Options) Trusted() bool { return o.TrustedBy() != "" }

// TrustedBy says why the project is trusted, or is empty.
func (o Options) TrustedBy() string {
	switch {
	case o.Trust:
		return "--trust"
	case o.Copy != "":
		return "--config-from"
	case slices.Contains(o.Sources, string(Project)):
		return "--setting-sources"
	}
	// Trust covers subfolders, but not a repository that is cloned into one.
	covering := []string{norm.NFC.String(o.TrustedFolder())}
	if repo, ok := git.Find(o.Root); !ok || repo.Root == o.home() {
		for dir := filepath.Dir(o.Root); dir != o.home() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			covering = append(covering, norm.NFC.String(dir))
		}
	}
	var own struct {
		Folders []string `json:"folders"`
	}
	readState(o.trustFile(), &own)
	if slices.ContainsFunc(own.Folders, func(dir string) bool { return slices.Contains(covering, norm.NFC.String(dir)) }) {
		return o.trustFile()
	}
	var claude struct {
		Projects map[string]struct {
			Trusted bool `json:"hasTrustDialogAccepted"`
		} `json:"projects"`
	}
	readState(o.Folders.ClaudeState, &claude)
	if slices.ContainsFunc(covering, func(dir string) bool { return claude.Projects[dir].Trusted }) {
		return o.Folders.ClaudeState
	}
	return ""
}

// readState leaves v empty if the file is missing or damaged, which trusts nothing.
func readState(path string, v any) {
	if content, err := text.ReadFile(path, maxStateSize); err == nil {
		_ = codec.Decode([]byte(content), v)
	}
}

// SetTrust records, or takes back, the user's trust in the project.
func (o Options) SetTrust(trusted bool) error {
	folder := o.TrustedFolder()
	if trusted && realpath.Within(o.home(), folder) {
		return fmt.Errorf("trusting %s would cover everything that you download; use --trust for one run", folder)
	}
	change := Change{Key: []string{"folders"}, Add: []string{folder}}
	if !trusted {
		change.Add, change.Remove = nil, change.Add
	}
	return o.Save(o.trustFile(), change)
}
