package instructions

// maxHops is how long a chain of imports may be.
const maxHops = 4

// A selection is a list of files in the making, in which each comes once and
// is followed by its imports.
type selection struct {
	set     *Set
	trigger string
	has     func(*source) bool // whether the model has it already; nil for no

	files []File
	hops  map[string]int // the shortest chain to each real file so far
	cut   []*source      // those at the end of a chain, whose imports were not followed
}

func (l *selection) add(src *source, reason string) {
	file := File{Reason: reason}
	if src.paths != nil {
		file.Globs = src.paths.written
	}
	l.visit(src, file, 0)
}

func (l *selection) visit(src *source, file File, hops int) {
	before, seen := l.hops[src.real]
	if seen && before <= hops {
		return // but a shorter chain may reach imports that the longer did not
	}
	if l.hops == nil {
		l.hops = map[string]int{}
	}
	l.hops[src.real] = hops
	path := l.set.names[src.real]
	if !seen && src.content != "" && (l.has == nil || !l.has(src)) {
		file.Path, file.Scope, file.Content, file.Trigger = path, src.origin.scope, src.content, l.trigger
		l.files = append(l.files, file)
	}
	if hops == maxHops {
		l.cut = append(l.cut, src)
		return
	}
	for _, imported := range l.set.imports(src) {
		l.visit(imported, File{Reason: Include, Parent: path}, hops+1)
	}
}

// finish reports the files that no chain was short enough to reach.
func (l *selection) finish() {
	for _, src := range l.cut {
		for _, path := range l.set.targets(src) {
			resolved, _ := l.set.mirror.resolve(path)
			if _, reached := l.hops[resolved]; !reached && l.hops[src.real] == maxHops {
				l.set.report(path, "skipped: it is more than %d imports deep", maxHops)
			}
		}
	}
}
