// Package atomicfile replaces the content of a file and nothing else about it:
// links still lead to it, it keeps its mode, owner and attributes, and a write
// that fails leaves the old content whole.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"goppi/internal/base/realpath"
)

var (
	errReadOnly   = errors.New("the file is read-only")
	errNotRegular = errors.New("not a regular file")
	// errIrreplaceable means that no new file could pass for the old one.
	errIrreplaceable = errors.New("cannot be replaced")
)

// Write makes data the content of the file that path leads to. A file that does
// not exist is created with perm, less the umask; its folder must exist.
//
// A crash leaves either the old content or the new, except where the file has
// to be written in place: it has other hard links, its owner or attributes
// cannot be given to a new file, or its folder cannot be changed.
func Write(path string, data []byte, perm fs.FileMode) error {
	if err := write(path, data, perm); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return nil
}

func write(path string, data []byte, perm fs.FileMode) error {
	path, err := realpath.Of(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, data, perm, nil)
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return errNotRegular
	case old.Mode()&0o222 == 0: // the system would let root through
		return errReadOnly
	}
	// A rename asks only the folder's permission, so ask the file's too.
	if err := writable(path); err != nil {
		return err
	}
	if !hardLinked(old) {
		if err := replace(path, data, 0o600, old); !errors.Is(err, errIrreplaceable) {
			return err
		}
	}
	return overwrite(path, data, old.Size())
}

// replace renames a finished temporary file over path. If old is not nil, the
// new file takes over its metadata.
func replace(path string, data []byte, perm fs.FileMode, old fs.FileInfo) (err error) {
	name := filepath.Join(filepath.Dir(path), tempPrefix(path)+rand.Text()[:10]+".tmp")
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		if old != nil && folderIsFixed(err) {
			return errIrreplaceable
		}
		return err
	}
	defer func() {
		if err != nil {
			_ = temp.Close()
			_ = os.Remove(name)
		}
	}()
	if _, err := temp.Write(data); err != nil {
		return err
	}
	// Metadata goes on last, because writing clears the set-id bits.
	if old != nil && copyMetadata(temp, path, old) != nil {
		return errIrreplaceable
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	err = os.Rename(name, path)
	if err != nil && old != nil {
		return errIrreplaceable // such as a file mounted into a container
	}
	return err
}

func tempPrefix(path string) string {
	return fmt.Sprintf(".goppi-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

// Sweep removes what a Write to path left behind when its process was killed.
func Sweep(path string) {
	path, _ = realpath.Of(path)
	siblings, _ := os.ReadDir(filepath.Dir(path)) // what cannot be listed stays
	for _, sibling := range siblings {
		if name := sibling.Name(); strings.HasPrefix(name, tempPrefix(path)) && strings.HasSuffix(name, ".tmp") {
			_ = os.Remove(filepath.Join(filepath.Dir(path), name))
		}
	}
}

// overwrite writes into the file itself. It writes the part beyond the old end
// first, so that it runs out of space before it has touched any old byte.
func overwrite(path string, data []byte, oldSize int64) (err error) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()

	size := int64(len(data))
	if size > oldSize {
		if _, err = f.WriteAt(data[oldSize:], oldSize); err == nil {
			err = f.Sync()
		}
		if err != nil {
			return errors.Join(err, f.Truncate(oldSize))
		}
	}
	if _, err := f.WriteAt(data[:min(size, oldSize)], 0); err != nil {
		return err
	}
	return errors.Join(f.Truncate(size), f.Sync())
}

// cause drops the path from err, since it may be that of the temporary file.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
