package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"goppi/internal/base/realpath"
)

// An access is what commands may do with a place.
type access int

const (
	readOnly access = iota
	writable
	hidden
	private // the sandbox has its own, and the host's is not there
)

// A region is a place whose access differs from that of its parent.
type region struct {
	path   string
	access access
	entry
}

func (r region) same(other region) bool {
	return r.path == other.path && r.access == other.access && r.entry.same(other.entry)
}

// A layout is a profile applied to the disk: real paths, and no patterns.
type layout struct {
	site  site
	disk  disk
	marks map[string]mark

	regions []region // parents first; a later one overrides an earlier one
	// pins are the writable folders above a protected path. Renaming one would
	// carry the protection away and free the name.
	pins []region
	// watches are the protected paths that no mount can cover: links, and
	// whatever does not exist.
	watches []watch
	folders []string // protected folders, for which an empty one can stand in
}

// A mark is what one rule says of a path and all below it.
type mark uint

const (
	markReplaced  mark = 1 << iota // by the sandbox's own
	markVisible                    // although it is within a replaced folder
	markGranted                    // for writing
	markDenyWrite                  // for good
	markGuarded                    // against writing, down to a reopened folder
	markReopened
	markDenyRead
	markAllowRead
	markOwn // writable whatever is said of the folders around it
)

// A state is the sum of the marks from the root down to a path.
type state struct{ private, granted, denied, guarded, hidden bool }

func (l *layout) state(path string) (s state) {
	if parent := filepath.Dir(path); parent != path {
		s = l.state(parent)
	}
	has := func(m mark) bool { return l.marks[path]&m != 0 }
	if has(markOwn) {
		return state{granted: true}
	}
	return state{
		private: (s.private || has(markReplaced)) && !has(markVisible|markGranted|markAllowRead),
		granted: s.granted && !has(markReplaced) || has(markGranted),
		denied:  s.denied || has(markDenyWrite),
		guarded: s.guarded && !has(markReopened) || has(markGuarded),
		hidden:  (s.hidden || has(markDenyRead)) && !has(markAllowRead),
	}
}

func (l *layout) access(path string) access {
	switch s := l.state(path); {
	case s.private:
		return private
	case s.hidden:
		return hidden
	case s.granted && !s.denied && !s.guarded:
		return writable
	}
	return readOnly
}

func (l *layout) inWritableFolder(path string) bool {
	return path != "/" && l.access(filepath.Dir(path)) == writable
}

// settle turns the marks into regions, pins and watches. It is given the links
// that lead to a restricted path, and those that lead to an opened one.
func (l *layout) settle(toRestricted, toOpened []string) {
	pins := map[string]bool{}
	pinAbove := func(path string) {
		for dir := filepath.Dir(path); l.inWritableFolder(path) && l.inWritableFolder(dir); dir = filepath.Dir(dir) {
			pins[dir], path = true, dir
		}
	}
	for _, path := range sorted(toOpened) {
		if l.access(path) == private {
			l.regions = append(l.regions, region{path, private, l.disk.at(path)})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(l.marks)) {
		r, outer := region{path, l.access(path), l.disk.at(path)}, readOnly
		if path != "/" {
			outer = l.access(filepath.Dir(path))
		}
		isSystems := r.access != private && realpath.Within(path, "/proc") || r.exists() && r.Mode()&fs.ModeDevice != 0
		if r.access == outer || isSystems {
			continue
		}
		l.regions = append(l.regions, r)
		if s := l.state(path); !r.exists() && (s.denied || s.guarded) {
			toRestricted = append(toRestricted, path)
		} else if r.exists() && r.access != private {
			pinAbove(path)
		}
	}
	slices.SortStableFunc(l.regions, func(a, b region) int { return cmp.Compare(a.path, b.path) })
	for _, path := range sorted(toRestricted) {
		if l.inWritableFolder(path) {
			l.watches = append(l.watches, newWatch(l.disk, path))
			pinAbove(path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(pins)) {
		l.pins = append(l.pins, region{path, writable, l.disk.at(path)})
	}
}

func sorted(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }
