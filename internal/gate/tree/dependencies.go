package tree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// dependencies are folders of installed packages. Folders of build output, such as
// target, are not among them: a run in the copy would overwrite the live one's.
const dependencies = "node_modules .venv venv env vendor vendor/bundle .bundle bower_components deps Pods .yarn/cache"

// linkDependencies links those that the state does not hold itself.
func (c replica) linkDependencies(files map[string]entry) error {
	folders := map[string]bool{".": true}
	for name := range files {
		for up := path.Dir(name); !folders[up]; up = path.Dir(up) {
			folders[up] = true
		}
	}
	for folder := range folders {
		for kind := range strings.FieldsSeq(dependencies) {
			name := path.Join(folder, kind)
			if _, isFile := files[name]; isFile || folders[name] || !folders[path.Dir(name)] {
				continue
			}
			live := filepath.Join(c.live, name)
			if info, err := os.Stat(live); err != nil || !info.IsDir() || !installed(kind, live) {
				continue
			}
			var err error
			if kind == "node_modules" {
				err = c.linkPackages(name)
			} else {
				err = os.Symlink(live, filepath.Join(c.top, name))
			}
			if err != nil && !os.IsExist(err) {
				return err
			}
		}
	}
	return nil
}

// installed tells a virtual environment from source code in a folder with so common a name.
func installed(kind, folder string) bool {
	return kind != "env" || isRegular(filepath.Join(folder, "pyvenv.cfg"))
}

// linkPackages links one package at a time, because a workspace's own packages
// are links in node_modules, and must lead to the copy's code.
func (c replica) linkPackages(folder string) error {
	packages, err := os.ReadDir(filepath.Join(c.live, folder))
	if err == nil {
		err = os.Mkdir(filepath.Join(c.top, folder), 0o755)
	}
	for _, p := range packages {
		if err != nil {
			break
		}
		name := path.Join(folder, p.Name())
		switch live := filepath.Join(c.live, name); {
		case p.Name() == ".cache" || p.Name() == ".vite":
		case p.Type()&fs.ModeSymlink != 0:
			var target string
			if target, err = os.Readlink(live); err == nil {
				err = c.link(name, target)
			}
		case p.IsDir() && (p.Name()[0] == '@' || p.Name() == ".bin"):
			err = c.linkPackages(name)
		default:
			err = os.Symlink(live, filepath.Join(c.top, name))
		}
	}
	return err
}
