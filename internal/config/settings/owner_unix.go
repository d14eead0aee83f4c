//go:build unix

package settings

import (
	"os"
	"syscall"
)

// ownedByUser reports whether nobody else owns one of the paths. Anyone can
// make a repository in /tmp, above other people's folders.
func ownedByUser(paths ...string) bool {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			return false
		}
	}
	return true
}
