package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// readMemory finds the largest peak among a live process and its descendants,
// since the program that was launched may only be a wrapper. The figure that
// Linux gives at exit will not do: it counts the launcher's memory too.
func readMemory(pid int) memoryReading {
	children, peaks := map[int64][]int64{}, map[int64]int64{}
	paths, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is valid
	for _, path := range paths {
		if status, err := os.ReadFile(path); err == nil { // else it has just exited
			id, parent := statusField(status, "Pid"), statusField(status, "PPid")
			children[parent] = append(children[parent], id)
			peaks[id] = statusField(status, "VmHWM") << 10
		}
	}
	var peak int64
	for tree := []int64{int64(pid)}; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
		peak = max(peak, peaks[tree[0]])
	}
	return func(*os.ProcessState) (int64, error) {
		if peak == 0 {
			return 0, errors.New("/proc shows no memory for the process")
		}
		return peak, nil
	}
}

func statusField(status []byte, name string) (value int64) {
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &value) // kernel threads have no memory fields
	return value
}
