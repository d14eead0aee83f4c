package main

import (
	"errors"
	"os"
	"syscall"
)

// readMemory uses the figure that macOS gives at exit, which is the largest
// among the process and the children that it waited for.
func readMemory(int) memoryReading {
	return func(state *os.ProcessState) (int64, error) {
		usage, ok := state.SysUsage().(*syscall.Rusage)
		if !ok {
			return 0, errors.New("the system reported no memory for the process")
		}
		return usage.Maxrss, nil
	}
}
