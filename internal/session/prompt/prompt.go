// Package prompt holds what goppi itself says to the model at the start: the
// system prompt, and a snapshot of where the session works.
package prompt

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"
)

//go:embed system.md
var system string

// System returns the system prompt: custom if there is one, and then added. It
// holds nothing that varies, so that all sessions share its cache entry.
func System(custom *string, added string) string {
	base := system
	if custom != nil {
		base = *custom
	}
	return strings.TrimSpace(strings.TrimSpace(base) + "\n\n" + added)
}

// A Place is where a session works.
type Place struct {
	Root      string
	OtherDirs []string
	Shell     string
	Env       []string // for git
	AvoidGit  bool     // it might run a program of the repository's
	Deferred  []string // the names of the tools behind ToolSearch
}

// Snapshot describes the place as it is now.
func Snapshot(ctx context.Context, p Place) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Folder: %s\n", p.Root)
	if len(p.OtherDirs) > 0 {
		fmt.Fprintf(&out, "Other working folders: %s\n", strings.Join(p.OtherDirs, ", "))
	}
	fmt.Fprintf(&out, "Platform: %s/%s, shell %s\n%s\n", runtime.GOOS, runtime.GOARCH, p.Shell, Today())
	if len(p.Deferred) > 0 {
		fmt.Fprintf(&out, "Tools that ToolSearch can load: %s\n", strings.Join(p.Deferred, ", "))
	}
	return out.String() + gitState(ctx, p)
}

// Today states the date.
func Today() string { return "Date: " + time.Now().Format(time.DateOnly) }
