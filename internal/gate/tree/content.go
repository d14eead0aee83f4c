package tree

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Git's modes.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
)

const (
	// A larger file than maxStored is named by its hash, and not copied.
	maxStored = 32 << 20
	// standIn begins what is stored for such a file. Its zero byte makes git call it binary.
	standIn = "\x00goppi did not keep this file: "
)

func modeOf(info fs.FileInfo) string {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return modeLink
	case info.Mode()&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}

// content returns what is stored for a file.
func (s *Store) content(path string, info fs.FileInfo) ([]byte, error) {
	if modeOf(info) == modeLink {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Appendf(nil, "%sunreadable %d %d", standIn, info.Size(), info.ModTime().UnixNano()), nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info.Size() > s.limits.stored {
		return digest(file)
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // it is being written, and the next snapshot will differ
	}
	return data[:n], err
}

func digest(r io.Reader) ([]byte, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return fmt.Appendf(nil, "%ssha256 %x", standIn, hash.Sum(nil)), err
}

// objectName is git's name for a blob.
func objectName(data []byte) string {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil))
}
