//go:build !linux && !darwin

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// Here a file's links and access lists are unknown. Taking every file to be
// hard linked has it written in place, which keeps them all.
func hardLinked(fs.FileInfo) bool { return true }

// Writing in place asks the file's permission by itself.
func writable(string) error { return nil }

func folderIsFixed(err error) bool { return errors.Is(err, fs.ErrPermission) }

func copyMetadata(*os.File, string, fs.FileInfo) error { return errors.ErrUnsupported }
