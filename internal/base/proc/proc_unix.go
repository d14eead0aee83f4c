//go:build linux || darwin

package proc

import (
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Detach makes cmd the leader of a new family, with no terminal to prompt on.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
}

func (f Family) signal(members []int, sig syscall.Signal) {
	for _, pid := range members {
		_ = unix.Kill(pid, sig) // it may have ended by now
	}
}

func inSession(id int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err != nil || session != id
	})
}
