//go:build linux || darwin

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func writable(path string) error { return unix.Access(path, unix.W_OK) }

func hardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

func folderIsFixed(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
}

// copyMetadata gives dst the owner, extended attributes and mode of the file at
// path. The mode is last, because a change of owner clears the set-id bits.
func copyMetadata(dst *os.File, path string, info fs.FileInfo) error {
	stat := info.Sys().(*syscall.Stat_t)
	if err := dst.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		return err
	}
	if err := copyAttributes(dst, path); err != nil {
		return err
	}
	return dst.Chmod(info.Mode())
}

func copyAttributes(dst *os.File, path string) error {
	names, err := sized(func(buf []byte) (int, error) { return unix.Listxattr(path, buf) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	} else if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		value, err := sized(func(buf []byte) (int, error) { return unix.Getxattr(path, name, buf) })
		if err != nil {
			return err
		}
		if err := unix.Fsetxattr(int(dst.Fd()), name, value, 0); err != nil {
			return err
		}
	}
	return nil
}

// sized runs a system call that reports the size it needs when given no buffer.
func sized(call func(buf []byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	if n, err = call(buf); err != nil {
		return nil, err
	}
	return buf[:n], nil
}
