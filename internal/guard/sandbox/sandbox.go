package sandbox

import (
	"context"
	"errors"
	"os"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
)

var errNone = errors.New("this build has no sandbox yet")

// Config is what a Sandbox needs from its session.
type Config struct {
	Env      env.Vars
	CacheDir string // persistent, per project, and writable inside
	// Profile returns the current profile. It is called for every command and connection.
	Profile func() Profile
	// Ask decides about a host that is in neither list. Nil means no.
	Ask func(ctx context.Context, host string) bool
}

// A Sandbox confines the commands of one session.
type Sandbox struct{ config Config }

// ServeIfChild returns at once.
func ServeIfChild() {}

// Available returns nil if a sandbox can start here.
func Available(env.Vars) error { return errNone }

// New returns a sandbox. Nothing is started before the first command.
func New(c Config) *Sandbox { return &Sandbox{config: c} }

// Rescan makes the next command look again for files that match the patterns.
func (s *Sandbox) Rescan() {}

// Excuse marks a time in which protected files may be created from outside.
func (s *Sandbox) Excuse() (end func()) { return func() {} }

// Close ends everything in the sandbox.
func (s *Sandbox) Close() {}

// Enter returns the cell for one command.
func (s *Sandbox) Enter(context.Context, ...string) (*Cell, error) { return nil, errNone }

// A Cell is a running sandbox.
type Cell struct{}

// Start runs a program in the cell.
func (c *Cell) Start(string, []string, env.Vars, []*os.File) (proc.Child, error) {
	return proc.Child{}, errNone
}

// SecretVars returns the variables that commands must not have.
func (c *Cell) SecretVars() []string { return nil }

// Leave ends a command's stay.
func (c *Cell) Leave() {}

// News returns what the model should know.
func (c *Cell) News(string) string { return "" }
