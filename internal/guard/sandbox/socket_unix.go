//go:build linux || darwin

package sandbox

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// socketPair returns one end to use and one to hand over.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // no child may inherit them in between
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(fds[1]), "socket")
	ours, err := asConn(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		closeFiles(theirs)
		return nil, nil, err
	}
	return ours, theirs, nil
}

// asConn takes over f.
func asConn(f *os.File) (*net.UnixConn, error) {
	defer closeFiles(f)
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// maxFiles is the length of the longest list that send takes.
const maxFiles = 64

// send passes a list of files, which may have gaps. A byte stands for each
// place in it, after one that keeps the message from being empty.
func send(conn *net.UnixConn, files []*os.File) error {
	present := make([]byte, 1+len(files))
	var fds []int
	for i, f := range files {
		if f != nil {
			present[1+i], fds = 1, append(fds, int(f.Fd()))
		}
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix(present, rights, nil)
	return err
}

func receive(conn *net.UnixConn) ([]*os.File, error) {
	present, rights := make([]byte, 1+maxFiles), make([]byte, unix.CmsgSpace(4*maxFiles))
	n, rightsLen, _, _, err := conn.ReadMsgUnix(present, rights)
	if err != nil || n == 0 {
		return nil, errors.Join(err, io.ErrUnexpectedEOF)
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(rights[:rightsLen]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0]) // too few are noticed below
	}
	files := make([]*os.File, n-1)
	for i := range files {
		if present[1+i] == 0 {
			continue
		}
		if len(fds) == 0 {
			return files, errors.New("too many open files")
		}
		files[i], fds = os.NewFile(uintptr(fds[0]), "received"), fds[1:]
	}
	return files, nil
}

// A process has another id outside its namespace. The kernel translates: an open
// file has an owner, which each reader is told in its own terms. So the helper
// can name only processes of the cell, and not make goppi kill any other.

func setOwner(f *os.File, pid int) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETOWN, pid) // owner notices
}

func owner(f *os.File) (int, error) {
	pid, err := unix.FcntlInt(f.Fd(), unix.F_GETOWN, 0)
	if err == nil && pid <= 0 {
		err = errors.New("the program ended at once")
	}
	return pid, err
}
