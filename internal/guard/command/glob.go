package command

import (
	"os"
	"path/filepath"
	"strings"
)

// maxListed bounds the names that one command's globs are matched against.
const maxListed = 20000

// expand returns what a shell would make of a glob that starts in dir, and
// whether that is all.
func (p *parser) expand(dir, glob string) (paths []string, complete bool) {
	paths, complete = []string{dir}, true
	for segment := range strings.SplitSeq(glob, "/") {
		if !strings.ContainsAny(segment, "*?[") {
			for i := range paths {
				paths[i] += segment + "/"
			}
			continue
		}
		pattern := strings.ReplaceAll(segment, "[!", "[^")
		// In some shells ".*" matches "..".
		climbs, err := filepath.Match(pattern, "..")
		complete = complete && err == nil && (!climbs || segment[0] != '.') && !strings.Contains(segment, "[:")
		var next []string
		for _, folder := range paths {
			if p.listed > maxListed {
				return nil, false
			}
			entries, _ := os.ReadDir(folder) // what is no folder has no matches
			p.listed += 1 + len(entries)
			for _, entry := range entries {
				if matched, _ := filepath.Match(pattern, entry.Name()); matched && (entry.Name()[0] != '.' || segment[0] == '.') {
					next = append(next, folder+entry.Name()+"/")
				}
			}
		}
		paths = next
	}
	for i := range paths {
		paths[i] = strings.TrimSuffix(paths[i], "/")
	}
	return paths, complete && p.listed <= maxListed
}
