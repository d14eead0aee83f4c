//go:build !linux

package sandbox

import "os"

// hold is needed only for mounts.
func hold(string) *os.File { return nil }
