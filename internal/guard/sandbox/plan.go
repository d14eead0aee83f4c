package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/realpath"
)

// A planner marks paths according to a profile.
type planner struct {
	*layout
	openings     []opening
	toRestricted []string        // links
	gitDirs      map[string]bool // those already protected
}

// An opening is a mark that lets commands do more.
type opening struct {
	route
	mark mark
}

// plan lays out a sandbox. The watched paths are taken to be as they should be:
// what a command has just put there must not come to be protected as the user's.
func plan(s site, found findings, watched []watch) *layout {
	p := planner{layout: &layout{site: s, disk: disk{}, marks: map[string]mark{}}, gitDirs: map[string]bool{}}
	for _, w := range watched {
		p.disk[w.path()] = w.want
	}
	p.open(markGranted, s.Workspace...)
	p.open(markGranted, s.Writable...)
	p.open(markAllowRead, s.AllowRead...)
	p.restrict(markDenyWrite, found.denyWrite...)
	p.restrict(markDenyRead, found.denyRead...)
	p.protect(found.protected)

	p.restrict(markGuarded, s.temp)
	p.open(markOwn, s.tmpdir(), s.cache)
	p.open(markAllowRead, s.shown...)
	p.restrict(markGuarded, slices.DeleteFunc(slices.Clone(s.shown), func(path string) bool { return !p.exists(path) })...)
	if s.mounts {
		p.replaceSystemFolders(found.sockets)
	}
	p.finish()
	return p.layout
}

func (p *planner) exists(path string) bool {
	return filepath.IsAbs(path) && p.disk.at(p.disk.follow(path).end).exists()
}

func (p *planner) open(m mark, paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			p.openings = append(p.openings, opening{p.disk.follow(path), m})
		}
	}
}

func (p *planner) restrict(m mark, paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			r := p.disk.follow(path)
			p.marks[r.end] |= m
			p.toRestricted = append(p.toRestricted, r.links...)
		}
	}
}

// replaceSystemFolders hides the places where services keep their sockets, and
// the sockets that are elsewhere. A read-only mount would not stop a connection.
func (p *planner) replaceSystemFolders(sockets []string) {
	replaced := []string{"/dev", "/proc", "/tmp"}
	allowed := sockets
	if !p.site.AllowAllUnixSockets {
		replaced, allowed = append(replaced, "/run"), p.site.AllowUnixSockets
	}
	for _, dir := range replaced {
		if p.disk.at(dir).isDir() {
			p.marks[dir] |= markReplaced
		}
	}
	p.open(markVisible, allowed...)
	for _, path := range append(filepath.SplitList(p.site.vars["PATH"]), p.site.vars["HOME"]) {
		if slices.ContainsFunc(replaced, func(dir string) bool { return strings.HasPrefix(filepath.Clean(path), dir+"/") }) {
			p.open(markVisible, path)
		}
	}
	for _, socket := range sockets {
		if !slices.ContainsFunc(allowed, func(path string) bool { return realpath.Within(socket, p.disk.follow(path).end) }) {
			p.marks[socket] |= markDenyRead
		}
	}
}

// finish applies the openings, but for those that go through a link which a
// command could have made: "ln -s ~ build" must not make the home folder writable.
func (p *planner) finish() {
	var toOpened []string
	for _, o := range p.openings {
		if !slices.ContainsFunc(o.links, p.commandsCouldMake) {
			p.marks[o.end] |= o.mark
			toOpened = append(toOpened, o.links...)
		}
	}
	p.settle(p.toRestricted, toOpened)
}

func (p *planner) commandsCouldMake(link string) bool {
	return slices.ContainsFunc(p.openings, func(o opening) bool {
		return o.mark&(markGranted|markOwn) != 0 && realpath.Within(link, o.end)
	})
}
