package shell

import (
	"errors"
	"fmt"
	"os"
	"time"

	"goppi/internal/base/proc"
	"goppi/internal/guard/sandbox"
)

// spareLifetime is how long a shell is kept ready for the next command.
const spareLifetime = time.Minute

// A kind is all that a shell is started with. Shells of one kind are interchangeable.
type kind struct {
	*setup
	cell *sandbox.Cell // nil outside the sandbox
}

// launch starts a shell, with files as its descriptors from zero up.
func (k kind) launch(files []*os.File) (proc.Child, error) {
	if k.cell != nil {
		return k.cell.Start(k.program, k.flags(), k.vars, files)
	}
	return proc.Start(k.program, k.flags(), k.vars.List(), files)
}

// An idleShell has started, has loaded the user's functions, and waits for its
// command. If goppi dies, it reads the end of its script and exits.
type idleShell struct {
	proc.Child
	kind                   kind
	script, output, report *os.File
}

func (k kind) spawn() (*idleShell, error) {
	var pipes [3]struct{ r, w *os.File }
	var err error
	for i := range pipes {
		var pipeErr error
		pipes[i].r, pipes[i].w, pipeErr = os.Pipe()
		err = errors.Join(err, pipeErr)
	}
	script, output, report := pipes[0], pipes[1], pipes[2]
	var child proc.Child
	if err == nil {
		child, err = k.launch([]*os.File{script.r, output.w, output.w, reportFD: report.w})
	}
	closeAll(script.r, output.w, report.w)
	if err != nil {
		closeAll(script.w, output.r, report.r)
		return nil, fmt.Errorf("cannot start %s: %w", k.program, err)
	}
	prelude := fmt.Sprintf(`__goppi_report() { { builtin pwd -P || builtin echo "$PWD"; } >&%d; } 2>/dev/null; `, reportFD)
	if k.snapshot != "" {
		prelude += ". " + quote(k.snapshot) + " >/dev/null 2>&1; "
	}
	_, _ = script.w.WriteString(prelude + "\n") // a shell that died says why itself
	return &idleShell{Child: child, kind: k, script: script.w, output: output.r, report: report.r}, nil
}

func (i *idleShell) dismiss() {
	closeAll(i.script, i.output, i.report)
	i.Kill() // it has run nothing
	i.Wait()
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe has nothing to flush
	}
}

// A spare is a shell that was started ahead of need. Starting takes longer than
// many commands do, and far longer with a large start-up file.
type spare struct {
	shell  chan *idleShell // nil if it could not start
	expiry *time.Timer
}

// takeIdle returns a shell for one command, and starts another for the next.
func (s *Shell) takeIdle(k kind) (*idleShell, error) {
	next := &spare{shell: make(chan *idleShell, 1), expiry: time.AfterFunc(spareLifetime, s.dismissSpare)}
	idle := s.swapSpare(next)
	defer s.watchers.Go(func() {
		idle, _ := k.spawn() // the command that needs it will try again, and report
		next.shell <- idle
	})
	if idle != nil && idle.kind == k && idle.LeaderRuns() {
		return idle, nil
	}
	if idle != nil { // it is of another kind, or "pkill bash" got it
		idle.dismiss()
	}
	return k.spawn()
}

func (s *Shell) swapSpare(next *spare) *idleShell {
	s.mu.Lock()
	previous := s.spare
	s.spare = next
	s.mu.Unlock()
	if previous == nil {
		return nil
	}
	previous.expiry.Stop()
	return <-previous.shell
}

func (s *Shell) dismissSpare() {
	if idle := s.swapSpare(nil); idle != nil {
		idle.dismiss()
	}
}
