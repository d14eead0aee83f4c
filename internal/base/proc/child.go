package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// A Child is a program that leads a family of its own.
type Child struct {
	Family
	// Wait returns its exit status as a shell would report it. Call it once.
	Wait func() int
}

// Start runs a program in the root folder, detached. files are its descriptors
// from zero up; the first three must be there.
func Start(program string, args, environ []string, files []*os.File) (Child, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = "/", append([]string{}, environ...) // nil would mean goppi's own
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = files[0], files[1], files[2], files[3:]
	Detach(cmd)
	if err := cmd.Start(); err != nil {
		return Child{}, err
	}
	return Child{Family: FamilyOf(cmd.Process.Pid), Wait: func() int {
		_ = cmd.Wait() // the status says it all
		return Status(cmd.ProcessState.Sys().(syscall.WaitStatus))
	}}, nil
}

// Status returns an exit status as a shell would report it.
func Status(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// Kill kills the program itself, if it still runs.
func (c Child) Kill() {
	if born, _ := inspect(c.ID); born == c.Born {
		c.signal([]int{c.ID}, syscall.SIGKILL)
	}
}
