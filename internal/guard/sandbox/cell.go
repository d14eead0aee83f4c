package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
)

// A Cell is a running sandbox with one layout. goppi's helper lives in it and
// starts the shells, so that they share their processes and their loopback,
// and a command does not pay for building a sandbox.
type Cell struct {
	sandbox *Sandbox
	layout  *layout
	fitting *layout // the latest one that was found to be the same
	visits  int     // under sandbox.mu

	control      *net.UnixConn // the helper exits when it closes, even if goppi is killed
	gone         chan struct{}
	listener     net.Listener
	proxyAddress string
	held         []*os.File

	mu        sync.Mutex
	processes *os.File        // the cell's own /proc, if it has one
	started   map[string]bool // the names in there of what Start started
}

func (s *Sandbox) startCell(ctx context.Context) (_ *Cell, err error) {
	c := &Cell{sandbox: s, layout: s.layout, fitting: s.layout, started: map[string]bool{}}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if err := c.launch(ctx); err != nil {
		return nil, err
	}
	c.proxyAddress = c.listener.Addr().String()
	s.proxy.Serve(c.listener)
	return c, nil
}

// runHelper starts cmd, and returns the files that the helper greets with. If
// it does not, explain is given what cmd printed.
func (c *Cell) runHelper(ctx context.Context, cmd *exec.Cmd, explain func(output string) error) ([]*os.File, error) {
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	c.control = control
	// Commands can see the helper, so it has no environment to give away.
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = "/", []string{}, &output, time.Second
	cmd.ExtraFiles = slices.Insert(cmd.ExtraFiles, 0, theirs)
	proc.Detach(cmd)
	err = cmd.Start()
	if closeFiles(theirs); err != nil {
		return nil, err
	}
	c.gone = make(chan struct{})
	go func() {
		_ = cmd.Wait() // its output says more
		close(c.gone)
	}()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _, _ = control.Close(), cmd.Process.Kill() })
	files, err := receive(control)
	if stop() && err == nil {
		return files, nil
	}
	closeFiles(files...)
	if <-c.gone; ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, explain(output.String())
}

// fits reports whether the cell still runs and enforces l. A file that was
// replaced from outside, as "git config" does it, has lost its mount.
func (c *Cell) fits(l *layout) bool {
	select {
	case <-c.gone:
		return false
	default:
	}
	if l != c.fitting && sameWalls(c.layout, l) {
		c.fitting = l
	}
	return l == c.fitting
}

func sameWalls(a, b *layout) bool {
	if !slices.Equal(a.site.SecretVars, b.site.SecretVars) { // a running process would show them
		return false
	}
	if !a.site.mounts {
		return slices.Equal(seatbeltArgs(a, 0), seatbeltArgs(b, 0))
	}
	aPins, aRegions := a.mounts()
	bPins, bRegions := b.mounts()
	return slices.EqualFunc(aPins, bPins, region.same) && slices.EqualFunc(aRegions, bRegions, region.same)
}

// Start is proc.Start within the cell. The program may be started ahead of
// need, and must then do nothing until a command has entered.
func (c *Cell) Start(program string, args []string, vars env.Vars, files []*os.File) (proc.Child, error) {
	conn, theirs, err := socketPair()
	if err != nil {
		return proc.Child{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	err = send(c.control, append([]*os.File{theirs}, files...))
	closeFiles(theirs)
	replies, pid := bufio.NewReader(conn), 0
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(patience))
		_, _ = conn.Write(request{append([]string{program}, args...), c.environ(vars).List()}.encode()) // the reply tells
		_ = conn.CloseWrite()
		pid, err = readNumber(replies)
		_ = conn.SetDeadline(time.Time{})
	}
	name := strconv.Itoa(pid)
	if err == nil && c.processes != nil {
		pid, err = owner(files[0])
	}
	if err != nil {
		_ = conn.Close()
		return proc.Child{}, fmt.Errorf("in the sandbox: %w", err)
	}
	c.started[name] = true
	return proc.Child{Family: proc.FamilyOf(pid), Wait: func() int {
		status, err := readNumber(replies)
		if _ = conn.Close(); err != nil {
			status = 128 + 9 // it was killed with the cell
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.started, name)
		return status
	}}, nil
}

// readNumber reads one of the helper's replies: a number, or why there is none.
func readNumber(replies *bufio.Reader) (int, error) {
	line, err := replies.ReadString('\n')
	if err != nil {
		return 0, err
	}
	line = strings.TrimSpace(line)
	if n, err := strconv.Atoi(line); err == nil {
		return n, nil
	}
	return 0, errors.New(line)
}

// SecretVars returns the variables that commands in the cell must not have.
func (c *Cell) SecretVars() []string { return c.layout.site.SecretVars }

// Leave ends the stay that Enter began.
func (c *Cell) Leave() {
	c.sandbox.mu.Lock()
	defer c.sandbox.mu.Unlock()
	c.visits--
	c.sandbox.makeRound()
}

// busy reports whether a command runs in the cell, or anything that one left behind.
func (c *Cell) busy() bool {
	if c.visits > 0 || c.processes == nil {
		return c.visits > 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.processes.Seek(0, 0)
	names, _ := c.processes.Readdirnames(-1) // none once the cell is gone
	return slices.ContainsFunc(names, func(name string) bool {
		pid, _ := strconv.Atoi(name)
		return pid > 1 && !c.started[name]
	})
}

// close ends the helper. On Linux, every process in the cell dies with it.
func (c *Cell) close() {
	if c.control != nil {
		_ = c.control.Close()
	}
	if c.listener != nil {
		_ = c.listener.Close()
	}
	if c.gone != nil {
		select {
		case <-c.gone:
		case <-time.After(time.Second): // a process is stuck in the kernel
		}
	}
	closeFiles(append(c.held, c.processes)...)
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // none was written to, and nil is allowed
	}
}
