// Package file holds the tools that read and change single files: Read, Write
// and Edit. The model sees plain text with LF endings; this package owns the
// translation between that and the bytes on disk.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"goppi/internal/tool"
)

// locate returns the absolute path that the model means by name.
func locate(ws *tool.Workspace, name string) (string, error) {
	if name == "" {
		return "", errors.New("file_path is empty")
	}
	return respell(ws.Abs(name)), nil
}

// respell returns path as it is spelled on disk. A model cannot tell odd spaces
// from plain ones, nor one Unicode normal form from another, so a name that
// does not exist stands for the one name beside it that looks the same.
func respell(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if exists(path) || parent == path {
		return path
	}
	parent = respell(parent)
	path = filepath.Join(parent, name)
	if exists(path) {
		return path
	}
	var twins []string
	look := appearance(name)
	for _, sibling := range namesIn(parent) {
		if appearance(sibling) == look {
			twins = append(twins, sibling)
		}
	}
	if len(twins) != 1 {
		return path
	}
	return filepath.Join(parent, twins[0])
}

func appearance(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// namesIn lists a folder for the sake of a guess, so failure is no names.
func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}

// openRegular opens a file for reading, and refuses whatever is not a plain
// file without opening it: that alone can block, or set off a device.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, fmt.Errorf("%s is a folder, not a file; Glob lists what it holds", path)
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is a pipe, socket or device, not a regular file", path)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return f, info, err
}

// notFound is the error for a missing file, with what helps to find the right one.
func notFound(ws *tool.Workspace, path string) error {
	hint := ""
	if near := nearName(path); near != "" {
		hint = "; did you mean " + near + "?"
	}
	return fmt.Errorf("%s does not exist (the current folder is %s)%s", path, ws.Cwd(), hint)
}

// nearName returns the file beside path whose name is most like its own, if any
// is much like it.
func nearName(path string) string {
	dir, name := filepath.Split(path)
	near, best := "", 0.6
	like := likenessTo(strings.ToLower(name))
	for _, sibling := range namesIn(dir) {
		score := like(strings.ToLower(sibling))
		if stem(sibling) != "" && stem(sibling) == stem(name) {
			score++
		}
		if score > best && sibling != name {
			near, best = dir+sibling, score
		}
	}
	return near
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
