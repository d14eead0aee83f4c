package shell

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"goppi/internal/base/proc"
)

// spareLifetime is how long a shell is kept ready for the next command.
const spareLifetime = time.Minute

// An idleShell has started, has loaded the user's functions, and waits for its
// command. If goppi dies, it reads the end of its script and exits.
type idleShell struct {
	cmd                    *exec.Cmd
	family                 proc.Family
	script, output, report *os.File
}

func (s *Shell) spawn() (*idleShell, error) {
	var pipes [3]struct{ r, w *os.File }
	var err error
	for i := range pipes {
		var pipeErr error
		pipes[i].r, pipes[i].w, pipeErr = os.Pipe()
		err = errors.Join(err, pipeErr)
	}
	script, output, report := pipes[0], pipes[1], pipes[2]
	cmd := exec.Command(s.program, s.flags()...)
	cmd.Dir, cmd.Env = "/", s.environ
	cmd.Stdin, cmd.Stdout, cmd.Stderr = script.r, output.w, output.w
	cmd.ExtraFiles = append(make([]*os.File, reportFD-3), report.w)
	proc.Detach(cmd)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(script.r, output.w, report.w)
	if err != nil {
		closeAll(script.w, output.r, report.r)
		return nil, fmt.Errorf("cannot start %s: %w", s.program, err)
	}
	prelude := fmt.Sprintf(`__goppi_report() { { builtin pwd -P || builtin echo "$PWD"; } >&%d; } 2>/dev/null; `, reportFD)
	if s.snapshot != "" {
		prelude += ". " + quote(s.snapshot) + " >/dev/null 2>&1; "
	}
	_, _ = script.w.WriteString(prelude + "\n") // a shell that died says why itself
	return &idleShell{cmd: cmd, family: proc.FamilyOf(cmd.Process.Pid), script: script.w, output: output.r, report: report.r}, nil
}

func (i *idleShell) dismiss() {
	closeAll(i.script, i.output, i.report)
	_ = i.cmd.Process.Kill() // it has run nothing
	_ = i.cmd.Wait()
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
func (s *Shell) takeIdle() (*idleShell, error) {
	next := &spare{shell: make(chan *idleShell, 1), expiry: time.AfterFunc(spareLifetime, s.dismissSpare)}
	idle := s.swapSpare(next)
	defer s.watchers.Go(func() {
		idle, _ := s.spawn() // the command that needs it will try again, and report
		next.shell <- idle
	})
	if idle != nil && idle.family.LeaderRuns() {
		return idle, nil
	}
	if idle != nil { // "pkill bash" got it
		idle.dismiss()
	}
	return s.spawn()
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
