// Package permission decides whether a tool call may run, from the effects
// that the call declares. It never asks anyone and never runs anything.
package permission

import "goppi/internal/guard/command"

// Effects is what one tool call is about to do. Paths are absolute.
type Effects struct {
	Reads  []string // files, or folders that are searched
	Writes []string

	Command   string          // a shell command
	Script    *command.Script // the same, taken apart
	Sandboxed bool            // it will run confined
	OptsOut   bool            // it would, had it not asked to run outside

	// ReadOnly calls change nothing, so they may run side by side and early.
	ReadOnly bool
}
