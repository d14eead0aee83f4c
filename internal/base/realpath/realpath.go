// Package realpath answers where a path really leads.
package realpath

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// Of returns path, absolute and with every link followed. Unlike
// filepath.EvalSymlinks it also answers for a file that does not exist yet, or
// a link that dangles: the result is where the file would be created.
func Of(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = dir + separator + path // not cleaned: "link/.." is not "."
	}
	volume := filepath.VolumeName(path)
	resolved, rest := volume+separator, path[len(volume):]
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("too many links")
		}
		if filepath.IsAbs(target) {
			resolved = volume + separator
		}
		rest = target + separator + rest
	}
	return resolved, nil
}

// Within reports whether path is folder or below it. Both must be clean.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return ok && path != "" && (rest == "" || rest[0] == filepath.Separator)
}
