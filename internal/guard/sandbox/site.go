package sandbox

import (
	"path/filepath"
	"runtime"

	"goppi/internal/base/env"
)

// A site is everything but the disk that a layout depends on.
type site struct {
	Profile
	vars        env.Vars
	cache, temp string
	shown       []string
	// mounts is set where the sandbox is built from mounts. It then has system
	// folders of its own, and cannot protect a path that does not exist.
	mounts bool
}

func newSite(c Config, temp string, shown []string) site {
	s := site{Profile: c.Profile(), vars: c.Env, cache: c.CacheDir, temp: temp, shown: shown, mounts: runtime.GOOS == "linux"}
	s.AllowedDomains, s.DeniedDomains = nil, nil // the proxy reads them live
	return s
}

func (s site) tmpdir() string { return filepath.Join(s.temp, tempForTMPDIR) }
