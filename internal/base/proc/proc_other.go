//go:build !linux && !darwin

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// On systems that goppi builds for and does not support, a family is just its leader.

// Detach does nothing.
func Detach(*exec.Cmd) {}

// HideEnvironment does nothing.
func HideEnvironment() {}

const unitsPerSecond = 1

func bootID() string { return "" }

func (f Family) signal([]int, syscall.Signal) {
	if p, err := os.FindProcess(f.ID); err == nil {
		_ = p.Kill()
	}
}

func inSession(int) []int { return nil }

func inspect(int) (born int64, running bool) { return 0, false }

func environment(int) []byte { return nil }
