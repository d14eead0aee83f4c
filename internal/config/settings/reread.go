package settings

import (
	"os"
	"slices"
)

// A stamp tells one version of a file from the next.
type stamp struct {
	size, modified int64
	special        bool
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), !info.Mode().IsRegular()}
}

// Changed returns the layers whose files have changed since it was last called.
// Neither it nor Reread is safe for concurrent use.
func (l *Loaded) Changed() (changed []*Layer) {
	layers := slices.Clip(l.Layers)
	for _, path := range l.options.dropIns() { // some may be new
		layers = append(layers, &Layer{Scope: Managed, Path: path})
	}
	for _, layer := range layers {
		if layer.Path == "" || layer.piped {
			continue
		}
		if now := stampOf(layer.Path); now != l.seen[layer.Path] {
			l.seen[layer.Path], changed = now, append(changed, layer)
		}
	}
	return changed
}

// Reread returns the settings with one file read anew. The others stay as they
// were, so that a change which is not wanted cannot come in with one that is.
func (l *Loaded) Reread(path string) *Loaded {
	next := &Loaded{options: l.options, Layers: l.options.layers(), seen: l.seen}
	for _, layer := range next.Layers {
		if layer.Path == path {
			next.read(layer)
		} else if i := slices.IndexFunc(l.Layers, func(old *Layer) bool { return old.Path == layer.Path }); i >= 0 {
			layer.Found, layer.content, layer.piped = l.Layers[i].Found, l.Layers[i].content, l.Layers[i].piped
		}
	}
	next.combine()
	return next
}
