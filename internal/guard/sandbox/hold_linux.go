package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// hold keeps a file in existence without opening it. It returns nil if it cannot.
func hold(path string) *os.File {
	f, _ := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	return f
}
