package command

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// copiedFiles takes in each file that cp would write, since a folder or a glob
// can hold a protected one that the command does not name.
func (p *parser) copiedFiles(part *Part, sources []Word, target Word, merges bool, at place) {
	for _, to := range p.files(target, at) {
		for _, source := range sources {
			for _, from := range p.files(source, at) {
				if to.Path == "" || from.Path == "" {
					continue // which is asked about as it is
				}
				var roots []string
				info, err := os.Stat(to.Path)
				if err == nil && info.IsDir() || len(sources) > 1 || source.Glob {
					roots = append(roots, to.Path+"/"+filepath.Base(from.Path))
				}
				// On macOS, "folder/" means its content, and so does ".." anywhere.
				if len(roots) == 0 || merges || strings.HasSuffix(from.Path, "/") || filepath.Base(from.Path) == ".." {
					roots = append(roots, to.Path)
				}
				names, complete := p.tree(from.Path)
				if !complete {
					part.Files = append(part.Files, File{Word: target, Write: true})
				}
				for _, root := range roots {
					for _, name := range names {
						part.Files = append(part.Files, File{Path: root + name, Word: target, Write: true})
					}
				}
			}
		}
	}
}

// tree returns what to add to a path for itself and all below it, and whether that is all.
func (p *parser) tree(path string) (names []string, complete bool) {
	names = []string{""}
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error { // cp cannot read more
		if p.listed++; p.listed > maxListed {
			return fs.SkipAll
		}
		if name != "." {
			names = append(names, "/"+name)
		}
		return nil
	})
	return names, p.listed <= maxListed
}
