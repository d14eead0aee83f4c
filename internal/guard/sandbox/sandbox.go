package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"goppi/internal/base/env"
	"goppi/internal/guard/sandbox/proxy"
)

// Config is what a Sandbox needs from its session.
type Config struct {
	Env      env.Vars
	CacheDir string // persistent, per project, and writable inside
	// Profile returns the current profile. It is called for every command and
	// every connection, from any goroutine.
	Profile func() Profile
}

// A Sandbox confines the commands of one session. They share one Cell for as
// long as it fits the profile and the disk. It is safe for concurrent use.
type Sandbox struct {
	config Config
	proxy  *proxy.Proxy
	rescan atomic.Bool

	entering chan struct{} // a lock on the next fields that an interrupt need not wait for
	closed   bool
	temp     string
	site     site
	found    findings
	layout   *layout
	// explained is the hidden files that git has been asked about.
	explained []string

	mu      sync.Mutex
	current *Cell
	cells   []*Cell // current, and earlier ones in which something still runs
	patrol  patrol
	news    []string
}

// New returns a sandbox. Nothing is started before the first command.
func New(c Config) *Sandbox {
	s := &Sandbox{config: c, entering: make(chan struct{}, 1)}
	s.proxy = proxy.New(proxy.Config{Env: c.Env, Local: s.serveModule, Lists: func() (allowed, denied []string) {
		profile := c.Profile()
		return profile.AllowedDomains, profile.DeniedDomains
	}})
	return s
}

// Available starts a sandbox and ends it again. Its error says what to install or change.
func Available(vars env.Vars) error {
	s := New(Config{Env: vars, Profile: func() Profile { return Profile{} }})
	defer s.Close()
	_, err := s.Enter(context.Background())
	return err
}

// Rescan makes the next command look again for the files that patterns match.
func (s *Sandbox) Rescan() { s.rescan.Store(true) }

// Enter returns the cell for one command, which must Leave it. The command can
// read the shown paths, whatever the profile says, and cannot change them.
func (s *Sandbox) Enter(ctx context.Context, shown ...string) (*Cell, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return nil, errors.New("there is no sandbox on " + runtime.GOOS + ", only on Linux and macOS")
	}
	select {
	case s.entering <- struct{}{}:
		defer func() { <-s.entering }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.closed {
		return nil, errors.New("the session has ended")
	}
	before := s.layout
	if err := s.survey(ctx, shown); err != nil {
		return nil, err
	}
	if s.layout != before {
		s.explainTracked(ctx)
	}
	cell := s.current // only Enter changes it
	if cell == nil || !cell.fits(s.layout) {
		var err error
		if cell, err = s.startCell(ctx); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if cell != s.current {
		if s.current != nil && s.current.busy() {
			s.tell(replacedNews)
		}
		s.current, s.cells = cell, append(s.cells, cell)
	}
	cell.visits++
	s.beginPatrol()
	return cell, nil
}

// survey brings the layout up to date. Usually that costs one lstat for each
// path that it was made from.
func (s *Sandbox) survey(ctx context.Context, shown []string) (err error) {
	if s.temp == "" {
		if s.temp, err = makeTemp(s.config); err != nil {
			return err
		}
	}
	now := newSite(s.config, s.temp, shown)
	if s.rescan.Swap(false) || s.layout == nil || !reflect.DeepEqual(now, s.site) {
		s.layout = nil
		if s.found, err = scan(ctx, now, scanLimit); err != nil {
			return err
		}
		s.site = now
	} else if !s.layout.disk.changed() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.makeRound()
	s.layout = plan(s.site, s.found, s.patrol.watches)
	if s.patrol.reserve(s.layout) {
		s.layout = plan(s.site, s.found, s.patrol.watches)
	}
	if s.site.mounts {
		s.patrol.watches = s.layout.watches
	}
	if s.found.cutShort != "" {
		s.tell(cutShortNews(s.found.cutShort))
		s.found.cutShort = ""
	}
	return nil
}

// The private temp folder has two parts, which outlive a cell.
const (
	tempForTMPDIR = "tmp" // has the same path inside and outside
	tempForRoot   = "root"
)

func makeTemp(c Config) (string, error) {
	temp, err := os.MkdirTemp(c.Env["TMPDIR"], "goppi-")
	if err != nil {
		return "", err
	}
	for _, dir := range []string{filepath.Join(temp, tempForTMPDIR), filepath.Join(temp, tempForRoot), c.CacheDir} {
		if dir != "" {
			err = errors.Join(err, os.MkdirAll(dir, 0o700))
		}
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(temp))
	}
	return filepath.Abs(temp)
}

// Close ends everything that runs in the sandbox, and removes its temp folder.
func (s *Sandbox) Close() {
	s.entering <- struct{}{}
	defer func() { <-s.entering }()
	s.closed = true
	s.proxy.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cell := range s.cells {
		cell.close()
	}
	s.current, s.cells = nil, nil
	s.makeRound()
	s.patrol.end()
	_ = os.RemoveAll(s.temp) // what is left is the system's to clear
}

// patience bounds a wait for the helper, which answers in milliseconds.
const patience = 20 * time.Second
