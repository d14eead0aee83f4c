package sandbox

import (
	"context"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goppi/internal/base/realpath"
)

// scanLimit is how many names are looked at below one folder.
const scanLimit = 500_000

// findings are the facts about the disk that cost too much to check for every command.
type findings struct {
	denyRead, denyWrite []string // the literal paths, and the patterns' matches
	protected           []string
	sockets             []string
	cutShort            string // a folder that was too large
}

// A pattern matches paths below a real folder.
type pattern struct {
	base, rest string
	lastName   string // of rest; most names can be dismissed by it alone
	matches    *[]string
}

func (p pattern) match(dir, name string) bool {
	if !doublestar.MatchUnvalidated(p.lastName, name) || !realpath.Within(dir, p.base) {
		return false
	}
	return doublestar.MatchUnvalidated(p.rest, strings.TrimPrefix(filepath.Join(dir, name)[len(p.base):], "/"))
}

// depth returns how far below its base the pattern can match.
func (p pattern) depth() int {
	if strings.Contains(p.rest, "**") {
		return math.MaxInt
	}
	return strings.Count(p.rest, "/") + 1
}

// compile returns the patterns among rules, and adds the literal paths to matches.
func compile(rules []string, matches *[]string) (patterns []pattern) {
	for _, rule := range rules {
		rule = strings.TrimSuffix(rule, "/**") // a folder stands for all that is in it
		base, rest := doublestar.SplitPattern(rule)
		switch {
		case !strings.ContainsAny(rest, `*?[{\`):
			*matches = append(*matches, filepath.Join(base, rest), rule)
			continue
		case readEntry(rule).exists(): // such as app/[id]/page.tsx
			*matches = append(*matches, rule)
		}
		p := pattern{base: resolve(base), rest: rest, lastName: filepath.Base(rest), matches: matches}
		if strings.ContainsAny(p.lastName, "{}]") { // a slash may be within the brackets
			p.lastName = "*"
		}
		patterns = append(patterns, p)
	}
	return patterns
}

func resolve(path string) string { return disk{}.follow(path).end }

// scan searches the workspace and the patterns' base folders, but never the whole disk.
func scan(ctx context.Context, s site, limit int) (findings, error) {
	var found findings
	w := walk{found: &found, limit: limit}
	w.patterns = append(compile(s.DenyRead, &found.denyRead), compile(s.DenyWrite, &found.denyWrite)...)
	depths := map[string]int{}
	for _, p := range w.patterns {
		if p.base != "/" {
			depths[p.base] = max(depths[p.base], p.depth())
		}
	}
	for _, root := range s.Workspace {
		w.workspace = append(w.workspace, resolve(root))
		depths[resolve(root)] = math.MaxInt
	}
	// Inner folders go first, so that a large one around them cannot use up their share.
	w.done = map[string]bool{}
	for _, root := range slices.Backward(slices.Sorted(maps.Keys(depths))) {
		if err := w.below(ctx, root, depths[root]); err != nil {
			return findings{}, err
		}
		w.done[root] = depths[root] == math.MaxInt
	}
	if s.mounts {
		found.sockets = hostSockets()
	}
	return found, nil
}

type walk struct {
	patterns  []pattern
	workspace []string
	limit     int
	done      map[string]bool
	found     *findings
}

// below goes level by level, so that a limit costs the deepest files.
func (w *walk) below(ctx context.Context, root string, depth int) error {
	left := w.limit
	for level := []string{root}; len(level) > 0 && depth > 0; depth-- {
		var next []string
		for _, dir := range level {
			if err := ctx.Err(); err != nil {
				return err
			}
			if left <= 0 {
				w.found.cutShort = root
				return nil
			}
			entries := list(dir)
			left -= len(entries)
			next = append(next, w.visit(dir, entries)...)
		}
		level = next
	}
	return nil
}

// list is os.ReadDir without the sorting.
func list(dir string) []fs.DirEntry {
	f, err := os.Open(dir + "/.") // fails at once if dir has become a pipe
	if err != nil {
		return nil // nor could a command list it
	}
	defer func() { _ = f.Close() }()
	entries, _ := f.ReadDir(-1)
	return entries
}

// visit notes the findings in one folder, and returns the folders to go into.
func (w *walk) visit(dir string, entries []fs.DirEntry) (folders []string) {
	// Packages ship such files, and a package manager must be able to remove them.
	mayProtect := !strings.Contains(dir+"/", "/node_modules/") &&
		slices.ContainsFunc(w.workspace, func(root string) bool { return realpath.Within(dir, root) })
	for _, e := range entries {
		name := e.Name()
		for _, p := range w.patterns {
			if p.match(dir, name) {
				*p.matches = append(*p.matches, filepath.Join(dir, name))
			}
		}
		if mayProtect && protectedAnywhere(name) {
			w.found.protected = append(w.found.protected, filepath.Join(dir, name))
		}
		if !e.IsDir() || name == ".git" || name == "node_modules" && len(w.patterns) == 0 {
			continue
		}
		if path := filepath.Join(dir, name); !w.done[path] && !strings.HasSuffix(path, "/.claude/worktrees") {
			folders = append(folders, path)
		}
	}
	return folders
}

// hostSockets returns the Unix sockets that are bound to a path. Those of
// confined commands are not among them, being in another network namespace.
func hostSockets() (sockets []string) {
	table, _ := os.ReadFile("/proc/net/unix") // absent if the kernel has no such sockets
	for line := range strings.Lines(string(table)) {
		if i := strings.Index(line, " /"); i >= 0 {
			sockets = append(sockets, strings.TrimSuffix(line[i+1:], "\n"))
		}
	}
	sockets = sorted(sockets)
	for i, path := range sockets {
		sockets[i] = resolve(path)
	}
	return slices.DeleteFunc(sockets, func(path string) bool {
		e := readEntry(path)
		return !e.exists() || e.Mode()&fs.ModeSocket == 0
	})
}
