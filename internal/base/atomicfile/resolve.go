package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// Resolve returns path with every link followed. Unlike filepath.EvalSymlinks
// it also answers for a file that does not exist yet, or a link that dangles:
// the result is where the file would be created.
func Resolve(path string) (string, error) {
	return resolve(path, 0)
}

func resolve(path string, hops int) (string, error) {
	for ; hops < maxLinks; hops++ {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return resolved, err
		}
		// Nothing is cleaned before it is resolved: "link/.." is not ".".
		dir, name := filepath.Split(strings.TrimRight(path, separator))
		if name == "" {
			return "", err
		}
		if dir, err = resolve(cmp.Or(dir, "."), hops); err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + separator + target
		}
	}
	return "", errors.New("too many links")
}
