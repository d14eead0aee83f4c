// Package shell owns a session's commands: the Bash and TaskStop tools, the
// processes that they start, and seeing to it that none outlives the session.
package shell

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/tool"
)

// Grace periods between asking a command to stop and killing it.
const (
	Hurried = 30 * time.Millisecond // an interrupt must be over within 100 ms
	Patient = time.Second
)

// Config is what a Shell needs from its session.
type Config struct {
	Workspace *tool.Workspace
	Outputs   *tool.Outputs
	Env       env.Vars // already without goppi's credentials
	// Inside reports whether the shell may stay in a folder.
	Inside func(dir string) bool

	// Starting records a command's processes before it runs, so that they can be
	// found after a crash. If it fails, the command does not run.
	Starting func(family proc.Family, command string) error
	// Ended is told when a command has nothing left running.
	Ended func(proc.Family)
	// Changed is told when a background task starts and when it ends.
	Changed func(Task)
}

// A Shell runs the commands of one session.
type Shell struct {
	Config
	timeout, maxTimeout time.Duration
	outputCap           int // in megabytes

	setUp    sync.Mutex
	program  string
	snapshot string // a file that restores the user's aliases and functions
	environ  []string

	mu       sync.Mutex
	spare    *spare
	live     map[*process]struct{}
	tasks    map[string]*task
	watchers sync.WaitGroup
}

// New returns a shell. Nothing is started before the first command.
func New(c Config) (*Shell, error) {
	s := &Shell{
		Config: c, timeout: 2 * time.Minute, maxTimeout: 10 * time.Minute, outputCap: 256,
		live: map[*process]struct{}{}, tasks: map[string]*task{},
	}
	err := errors.Join(
		c.Env.Millis("BASH_DEFAULT_TIMEOUT_MS", &s.timeout),
		c.Env.Millis("BASH_MAX_TIMEOUT_MS", &s.maxTimeout),
		c.Env.Count("GOPPI_MAX_COMMAND_OUTPUT_MB", &s.outputCap),
	)
	s.maxTimeout, s.outputCap = max(s.maxTimeout, s.timeout), cmp.Or(s.outputCap, 1)
	return s, err
}

// Close ends every command that still runs. No tool may be running.
func (s *Shell) Close(grace time.Duration) {
	s.mu.Lock()
	live := slices.Collect(maps.Keys(s.live))
	s.mu.Unlock()
	var ending sync.WaitGroup
	ending.Go(s.dismissSpare)
	for _, p := range live {
		ending.Go(func() { s.end(p, "was stopped because the session ended", grace) })
	}
	ending.Wait()
	s.watchers.Wait()
	if s.snapshot != "" {
		_ = os.Remove(s.snapshot) // it is only clutter by now
		_ = os.Remove(s.Outputs.Dir)
	}
}

// end stops a command and all that it started.
func (s *Shell) end(p *process, why string, grace time.Duration) {
	p.stop(why, grace)
	s.forget(p)
}

func (s *Shell) forget(p *process) {
	s.mu.Lock()
	_, live := s.live[p]
	delete(s.live, p)
	s.mu.Unlock()
	if live {
		s.Ended(p.family)
	}
}
