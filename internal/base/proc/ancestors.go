package proc

import (
	"bytes"
	"os"
)

// Descends reports whether an ancestor of this process is the given program, or
// was started with the given variable. Clearing one's own environment does not hide that.
func Descends(program, variable string) bool {
	const maxDepth = 256
	for pid, depth := os.Getppid(), 0; pid > 1 && depth < maxDepth; depth++ {
		name, parent := lineage(pid)
		if name == program || bytes.Contains(append([]byte{0}, environment(pid)...), []byte("\x00"+variable+"=")) {
			return true
		}
		pid = parent
	}
	return false
}
