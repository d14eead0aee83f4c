package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"goppi/internal/base/proc"
	"goppi/internal/guard/sandbox"
	"goppi/internal/tool"
)

const (
	// reportFD is where the shell writes its last folder: high enough that
	// commands do not use it.
	reportFD = 19
	// drainTime is how long output is awaited after the shell has exited, for
	// when something that it started still holds the pipe.
	drainTime = 50 * time.Millisecond
)

// A process is one command, in a shell of its own.
type process struct {
	family proc.Family
	output *tool.Spool
	cell   *sandbox.Cell // nil outside the sandbox
	// done is closed when the shell has exited and its output is in. The next
	// two fields are set by then.
	done   chan struct{}
	status int
	cwd    string

	pipe    *os.File
	drained chan struct{}          // closed when nothing more can be read from pipe
	stopped atomic.Pointer[string] // why goppi ended it
}

// start runs command in dir. The shell reads it from a pipe, which holds it
// back until its start is on record, sets no limit on its length, and keeps
// "pkill -f" from matching the shell itself.
func (s *Shell) start(ctx context.Context, command, dir string, confined bool) (p *process, err error) {
	var k kind
	if k.setup, err = s.setUp(ctx); err != nil {
		return nil, err
	}
	var preamble string
	if info, err := os.Stat(s.EnvFile); err == nil && info.Size() > 0 {
		preamble = ". " + quote(s.EnvFile) + "; "
	}
	if confined {
		if k.cell, err = s.enterSandbox(ctx); err != nil {
			return nil, err
		}
		defer func() {
			if p == nil {
				k.cell.Leave()
			}
		}()
		preamble += unset(k.cell.SecretVars())
	}
	idle, err := s.takeIdle(k)
	if err != nil {
		return nil, err
	}
	if err = ctx.Err(); err == nil {
		err = s.Starting(idle.Family, command)
	}
	if err != nil {
		idle.dismiss()
		return nil, err
	}
	p = &process{
		family: idle.Family, cell: k.cell, output: s.Outputs.NewSpool(), pipe: idle.output,
		done: make(chan struct{}), drained: make(chan struct{}),
	}
	s.mu.Lock()
	s.live[p] = struct{}{}
	s.mu.Unlock()
	s.watchers.Go(func() { s.watch(p, idle.Wait, idle.report) })
	s.watchers.Go(func() {
		_, _ = io.WriteString(idle.script, script(preamble, command, dir)) // a shell that died says why itself
		closeAll(idle.script)
	})
	return p, nil
}

// script wraps a command. It is one compound command, so a script that a crash
// cut short is a syntax error and runs nothing.
func script(preamble, command, dir string) string {
	// The trap covers "exit"; the plain report covers a command with its own trap.
	return "{ exec </dev/null; builtin cd " + quote(dir) + " >/dev/null || exit; OLDPWD=$PWD; " + preamble +
		"trap __goppi_report EXIT; eval " + quote(command) + "; { __goppi_status=$?; set +x; __goppi_report; } 2>/dev/null; exit $__goppi_status; }\n"
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// watch follows a process from its start until its shell has exited. Waiting
// for the end of the output instead would hang on "server &".
func (s *Shell) watch(p *process, wait func() int, report *os.File) {
	s.watchers.Go(func() { s.collect(p) })
	p.status = wait()
	deadline := time.Now().Add(drainTime)
	_ = report.SetReadDeadline(deadline)
	reported, _ := io.ReadAll(io.LimitReader(report, 64<<10))
	closeAll(report)
	folders := strings.Split(strings.TrimSuffix("\n"+string(reported), "\n"), "\n/")
	if len(folders) > 1 {
		p.cwd = "/" + folders[len(folders)-1]
	}
	select {
	case <-p.drained:
	case <-time.After(max(time.Until(deadline), drainTime/5)):
	}
	if p.cell != nil {
		p.cell.Leave()
	}
	close(p.done)
	if !p.family.Runs() { // only now, as looking through all processes takes a while
		s.forget(p)
	}
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// collect reads output for as long as anything writes it. A process left in the
// background would block, or die, if nobody did.
func (s *Shell) collect(p *process) {
	defer close(p.drained)
	defer closeAll(p.pipe)
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	limited := &io.LimitedReader{R: p.pipe, N: int64(s.outputCap) << 20}
	if _, _ = io.CopyBuffer(p.output, limited, buffer[:]); limited.N == 0 {
		s.end(p, fmt.Sprintf("was stopped because it printed more than %d MB", s.outputCap), Hurried)
	}
}

func (p *process) stop(why string, grace time.Duration) {
	p.stopped.CompareAndSwap(nil, &why)
	p.family.End(grace)
	// A daemon that left the family may hold the pipe for ever.
	_ = p.pipe.SetReadDeadline(time.Now().Add(drainTime / 5))
}
