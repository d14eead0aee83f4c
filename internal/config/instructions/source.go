package instructions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/text"
)

const (
	maxFileBytes  = 4 << 20
	maxTotalBytes = 16 << 20
	maxFiles      = 1000
)

// A format is how much a file's text is interpreted.
type format int

const (
	verbatim format = iota
	markdown        // comments and imports
	rule            // those, and front matter
)

// A source is a file that has been read.
type source struct {
	path, real string // as it was first named, and with links followed
	origin     origin
	content    string
	paths      *patterns // for a rule that waits for a path

	// Imports pass from each of these lists to the next as they are needed.
	mentions []string // as written
	targets  []string // found on disk
	imports  []*source
	dirs     []string // what mentions are relative to
}

type sourceKey struct {
	real   string
	origin origin
	format format
}

// open returns the file at path, or nil after saying why not.
func (s *Set) open(path string, from origin, as format) *source {
	return s.load(path, s.admit(path, from, false), from, as)
}

// load is open for a file that has been put to admit.
func (s *Set) load(path, resolved string, from origin, as format) *source {
	key := sourceKey{resolved, from, as}
	if src, seen := s.sources[key]; seen || resolved == "" {
		return src
	}
	s.sources[key] = nil
	if over := len(s.sources) - maxFiles; over > 0 {
		if over == 1 {
			s.report(path, "skipped, like all that follow: at most %d instruction files are read", maxFiles)
		}
		return nil
	}
	content, err := s.read(resolved)
	if err != nil {
		s.skip(path, err)
		return nil
	}
	if strings.Contains(content, "\ufffd") {
		s.report(path, "some of its characters are unreadable; save it as UTF-8")
	}
	src := &source{path: path, real: resolved, origin: from}
	src.dirs = slices.Compact([]string{filepath.Dir(resolved), filepath.Dir(path)})
	s.parse(src, content, as)
	s.sources[key] = src
	if s.names[resolved] == "" {
		s.names[resolved] = path
	}
	return src
}

func (s *Set) parse(src *source, content string, as format) {
	if as == rule {
		content = s.parseRule(src, content)
	}
	if as != verbatim {
		content, src.mentions = scan(content)
	}
	src.content = strings.Trim(strings.TrimRight(content, " \t\n"), "\n")
}

// read returns the text of a regular file. Nothing else is even opened, as
// that alone can block.
func (s *Set) read(path string) (string, error) {
	path = s.mirror.stored(path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() == 0: // so say the files of /proc, some of which never end
		return "", nil
	case info.Size() > maxFileBytes:
		return "", fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	case s.bytes+info.Size() > maxTotalBytes:
		return "", fmt.Errorf("it would take the instructions past %d MiB in all", maxTotalBytes>>20)
	}
	s.bytes += info.Size()
	content, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return "", err
	}
	if strings.Contains(content, "\x00") || strings.Count(content, "\ufffd")*5 > int(info.Size()) {
		return "", errors.New("it is not text; if it should be, save it as UTF-8")
	}
	return newlines(content), nil
}

func newlines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

func (s *Set) skip(path string, why error) {
	if failed, ok := errors.AsType[*fs.PathError](why); ok {
		why = failed.Err
	}
	s.report(path, "skipped: %v", why)
}
