// Package shell owns a session's commands: the Bash and TaskStop tools, the
// processes that they start, and seeing to it that none outlives the session.
package shell

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/guard/permission"
	"goppi/internal/guard/sandbox"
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
	// Env returns the environment of the next command, already without goppi's credentials.
	Env func() env.Vars
	// EnvFile is sourced before each command, if there is anything in it.
	EnvFile string
	// Inside reports whether the shell may stay in a folder.
	Inside func(dir string) bool
	// Inspect returns the effects of a command in dir, among them whether it
	// runs in Sandbox. optOut is the model's request that it does not.
	Inspect func(command, dir string, optOut bool) permission.Effects
	Sandbox *sandbox.Sandbox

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

	open  context.Context // done once Close is called
	close context.CancelFunc
	calls sync.WaitGroup

	settingUp chan struct{} // a lock on setups that an interrupt need not wait for
	setups    []*setup      // the last is current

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
		live: map[*process]struct{}{}, tasks: map[string]*task{}, settingUp: make(chan struct{}, 1),
	}
	s.open, s.close = context.WithCancel(context.Background())
	vars := c.Env()
	err := errors.Join(
		vars.Millis("BASH_DEFAULT_TIMEOUT_MS", &s.timeout),
		vars.Millis("BASH_MAX_TIMEOUT_MS", &s.maxTimeout),
		vars.Count("GOPPI_MAX_COMMAND_OUTPUT_MB", &s.outputCap),
	)
	s.maxTimeout, s.outputCap = max(s.maxTimeout, s.timeout), cmp.Or(s.outputCap, 1)
	return s, err
}

type runFunc = func(context.Context) (tool.Result, error)

// call makes run a call that Close interrupts and waits for.
func (s *Shell) call(run runFunc) runFunc {
	return func(ctx context.Context) (tool.Result, error) {
		if err := s.admit(); err != nil {
			return tool.Result{}, err
		}
		defer s.calls.Done()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.open, cancel)()
		return run(ctx)
	}
}

// admit adds one to calls, unless the shell is closed.
func (s *Shell) admit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return errors.New("not run: the session has ended")
	}
	s.calls.Add(1)
	return nil
}

// Close ends every command that still runs. Once it has returned, no command
// starts and no callback is called. The sandbox is the caller's to close next.
func (s *Shell) Close(ctx context.Context, grace time.Duration) {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	s.calls.Wait()
	s.mu.Lock()
	live := slices.Collect(maps.Keys(s.live))
	s.mu.Unlock()
	var ending sync.WaitGroup
	ending.Go(s.dismissSpare)
	for _, p := range live {
		ending.Go(func() { s.endUnless(ctx, p, "was stopped because the session ended", grace) })
	}
	ending.Wait()
	s.watchers.Wait()
	for _, setup := range s.setups {
		_ = os.Remove(setup.snapshot) // it is only clutter by now
		_ = os.Remove(s.Outputs.Dir)  // if it is empty
	}
}

// end stops a command and all that it started.
func (s *Shell) end(p *process, why string, grace time.Duration) {
	p.stop(why, grace)
	s.forget(p)
}

// endUnless is end with a grace that an interrupt cuts short.
func (s *Shell) endUnless(ctx context.Context, p *process, why string, grace time.Duration) {
	defer context.AfterFunc(ctx, func() { p.stop(why, Hurried) })()
	s.end(p, why, grace)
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
