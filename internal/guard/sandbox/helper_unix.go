//go:build linux || darwin

package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"goppi/internal/base/proc"
)

// ServeIfChild does the helper's work and exits if a Sandbox started this
// process. Otherwise it returns at once.
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != helperFlag {
		return
	}
	fmt.Fprintln(os.Stderr, serve())
	os.Exit(1)
}

// A helper starts programs within a cell. It has no more rights than they have.
type helper struct {
	mu      sync.Mutex
	waiting map[int]*os.File // where to report the end of each
}

// serve returns when goppi has gone.
func serve() error {
	proc.HideEnvironment() // and with it the helper's memory and descriptors
	control, err := asConn(os.NewFile(controlFD, "control"))
	if err != nil {
		return err
	}
	// Whatever goppi itself inherited would be a way out.
	inherited, _ := os.ReadDir("/dev/fd")
	for _, entry := range inherited {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
	h := &helper{waiting: map[int]*os.File{}}
	// No signal from a command ends the helper. Ignoring them would be inherited.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals)
	go func() {
		for range signals {
			h.reap()
		}
	}()
	if err := greet(control); err != nil {
		return err
	}
	for {
		files, err := receive(control)
		if err != nil {
			return err
		}
		h.start(files[0], files[1:])
	}
}

func greet(control *net.UnixConn) error {
	if runtime.GOOS != "linux" {
		return send(control, nil)
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer closeFiles(socket)
	processes, err := os.Open("/proc")
	if err != nil {
		return err
	}
	defer closeFiles(processes)
	return send(control, []*os.File{socket, processes})
}

func (h *helper) start(conn *os.File, files []*os.File) {
	defer closeFiles(files...)
	data, _ := io.ReadAll(conn) // half a request names no program, or has nobody waiting
	r := decodeRequest(data)
	fds := make([]uintptr, len(files))
	for i, f := range files {
		fds[i] = f.Fd() // -1 for a gap, which is closed
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	pid, err := syscall.ForkExec(r.argv[0], r.argv, &syscall.ProcAttr{Env: r.environ, Files: fds, Sys: &syscall.SysProcAttr{Setsid: true}})
	if err != nil {
		_, _ = fmt.Fprintln(conn, err)
		closeFiles(conn)
		return
	}
	setOwner(files[0], pid)
	_, _ = fmt.Fprintln(conn, pid)
	h.waiting[pid] = conn
}

// reap collects every child that has ended: as process 1, the helper also inherits orphans.
func (h *helper) reap() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if conn := h.waiting[pid]; conn != nil {
			_, _ = fmt.Fprintln(conn, proc.Status(status))
			closeFiles(conn)
			delete(h.waiting, pid)
		}
	}
}
