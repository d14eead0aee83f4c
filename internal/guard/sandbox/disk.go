package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An entry is what was at a path: nothing, if FileInfo is nil.
type entry struct {
	fs.FileInfo
	target string // of a link
}

func readEntry(path string) entry {
	info, err := os.Lstat(path)
	if err != nil {
		return entry{}
	}
	e := entry{FileInfo: info}
	if info.Mode()&fs.ModeSymlink != 0 {
		e.target, _ = os.Readlink(path) // if it is gone, the next look will tell
	}
	return e
}

func (e entry) exists() bool { return e.FileInfo != nil }

func (e entry) isDir() bool { return e.exists() && e.IsDir() }

func (e entry) same(other entry) bool {
	if e.target != "" || !e.exists() || !other.exists() {
		return e.exists() == other.exists() && e.target == other.target
	}
	return os.SameFile(e.FileInfo, other.FileInfo)
}

// A disk remembers each path that was looked at. A layout is thus made from one
// consistent view, and can tell when that view no longer holds.
type disk map[string]entry

func (d disk) at(path string) entry {
	e, seen := d[path]
	if !seen {
		e = readEntry(path)
		d[path] = e
	}
	return e
}

func (d disk) changed() bool {
	for path, was := range d {
		if !was.same(readEntry(path)) {
			return true
		}
	}
	return false
}

// A route is where a path leads, and the links on the way. Whoever can replace
// one of those decides where it leads.
type route struct {
	end   string
	links []string
}

func (d disk) follow(path string) route {
	const maxLinks = 40
	r := route{end: "/"}
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(r.end, name)
		target := d.at(next).target
		if target == "" || len(r.links) == maxLinks {
			r.end = next
			continue
		}
		if r.links = append(r.links, next); filepath.IsAbs(target) {
			r.end = "/"
		}
		rest = target + "/" + rest
	}
	return r
}
