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

//go:embed small.md
var smallSystem string

// Handoff asks for the model's last word before a reset.
const Handoff = "Your context is about to be reset. You will resume from the checklists, the user's messages, and the lists of changed files and recent commands; " +
	"all else will be only in History. In one Checklist call, record what is not there yet: decisions (with the user's words as quote) and rejected options, " +
	"the state (now, next, what is awaited, what failed and why, findings that you would otherwise have to work out again), and open to-dos. In this one answer, no other tool works."

// Summary asks for a summary that is to replace the context.
func Summary(focus string) string {
	ask := "Your context is about to be summarised. Write the summary now, as text, without calling a tool. The user's messages and the checklists are kept besides it. " +
		"Say what you would need in order to go on: what is done and how it was checked, what you found out (with paths and exact names), " +
		"what failed and why, what was decided or dropped, and the very next step."
	if focus != "" {
		ask += " The user wants it to focus on: " + focus
	}
	return ask
}

// System returns the system prompt: custom if there is one, and then added. It
// holds nothing that varies, so that all sessions share its cache entry.
func System(custom *string, added string, small bool) string {
	base := system
	if custom != nil {
		base = *custom
	} else if small {
		base = smallSystem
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
