package tool

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"goppi/internal/base/text"
)

// DefaultOutputLimit is the most output that the model is sent whole, in bytes.
const DefaultOutputLimit = 30000

// Outputs is where a session keeps what is too long for the model.
type Outputs struct {
	Dir   string
	Limit int
	// Withheld counts the bytes that were left out of what the model is sent.
	Withheld atomic.Int64
}

// Shorten saves s to a file and returns its ends and the file's path.
func (o *Outputs) Shorten(s string) string {
	spool := o.NewSpool()
	_, _ = spool.Write([]byte(s))
	spool.Close()
	return spool.String()
}

// Create makes a file in the folder, with a random part for pattern's "*".
func (o *Outputs) Create(pattern string) (*os.File, error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(o.Dir, pattern)
}

// A Spool collects output in bounded memory, moving to a file when it outgrows
// the limit. It is safe for concurrent use.
type Spool struct {
	outputs *Outputs

	mu         sync.Mutex
	head, tail []byte
	size       int64
	file       *os.File
	err        error // why the file is missing or incomplete
	closed     bool
}

// NewSpool returns an empty spool.
func (o *Outputs) NewSpool() *Spool { return &Spool{outputs: o} }

// Write never fails: without a file, the ends are still worth having.
func (s *Spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return len(p), nil
	}
	limit := s.outputs.Limit
	if s.size += int64(len(p)); s.size > int64(limit) {
		s.open()
	}
	if s.file != nil && s.err == nil {
		_, s.err = s.file.Write(p)
	}
	s.head = append(s.head, p[:min(len(p), limit-len(s.head))]...)
	if s.tail = append(s.tail, p[max(0, len(p)-limit):]...); len(s.tail) > 2*limit {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-limit:]...)
	}
	return len(p), nil
}

func (s *Spool) open() {
	if s.file != nil || s.err != nil {
		return
	}
	if s.file, s.err = s.outputs.Create("*.txt"); s.err == nil {
		_, s.err = s.file.Write(s.head)
	}
}

// Save puts the output in a file from now on, however short, and returns its path.
func (s *Spool) Save() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open(); s.err != nil {
		return "", s.err
	}
	return s.file.Name(), nil
}

// Saved returns the file and the size of output that was too long, or "".
func (s *Spool) Saved() (path string, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size <= int64(s.outputs.Limit) || s.err != nil {
		return "", 0
	}
	return s.file.Name(), s.size
}

// Close drops whatever is written after it.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil && !s.closed {
		if err := s.file.Close(); s.err == nil {
			s.err = err
		}
	}
	s.closed = true
}

// String returns the output or, if it is too long, its ends and where the rest is.
func (s *Spool) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := s.outputs.Limit
	if s.size <= int64(limit) {
		return string(s.head)
	}
	// The end gets more room: that is where builds and tests report.
	head, tail := text.Head(string(s.head), limit/8), text.Tail(string(s.tail), limit/4)
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i < len(tail)/2 {
		tail = tail[i+1:]
	}
	leftOut := s.size - int64(len(head)+len(tail))
	s.outputs.Withheld.Add(leftOut)
	rest := fmt.Sprintf("It could not be saved: %v", s.err)
	if s.err == nil {
		rest = "Read or Grep the whole output in " + s.file.Name()
	}
	return fmt.Sprintf("%s\n\n[%d of %d bytes left out. %s]\n\n%s", head, leftOut, s.size, rest, tail)
}
