package shell

import (
	"context"
	"errors"
	"time"

	"goppi/internal/tool"
)

// A Check is a command that goppi runs for its exit status.
type Check struct {
	Script, Dir string
	Sandboxed   bool
	Limit       time.Duration
}

// Checked is how a Check went.
type Checked struct {
	ExitCode *int   // nil if it was stopped
	Stopped  string // why
	Output   string // a file that the caller must remove
}

// RunCheck runs a check to its end or its limit, and leaves nothing of it
// running. The shell's folder stays as it is.
func (s *Shell) RunCheck(ctx context.Context, c Check) (checked Checked, err error) {
	_, err = s.call(func(ctx context.Context) (tool.Result, error) {
		if s.Sandbox != nil && !c.Sandboxed {
			defer s.Sandbox.Excuse()()
		}
		p, err := s.start(ctx, c.Script, c.Dir, c.Sandboxed)
		if err != nil {
			return tool.Result{}, err
		}
		defer p.output.Close()
		checked.Output, err = p.output.Save()
		select {
		case <-p.done:
			checked.ExitCode = new(p.status)
		case <-time.After(c.Limit):
			checked.Stopped = "it was stopped at its time limit of " + c.Limit.String()
		case <-ctx.Done():
		}
		if why := p.stopped.Load(); why != nil {
			checked.ExitCode, checked.Stopped = nil, "it "+*why
		}
		s.end(p, "was stopped", Hurried)
		<-p.done
		return tool.Result{}, errors.Join(err, context.Cause(ctx))
	})(ctx)
	return checked, err
}
