package tree

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The kinds of Change. A renamed file is one deleted and one added.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// A Change is a file that differs between two states.
type Change struct {
	Path        string // with slashes, from Top
	Kind        string
	Plus, Minus int // lines; none for a binary file
}

// Changes returns the files that differ, sorted by path.
func (s *Store) Changes(ctx context.Context, from, to ID) ([]Change, error) {
	if err := check(from, to); err != nil || from == to {
		return nil, err
	}
	fields, err := s.fields(ctx, "diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", string(from), string(to))
	if err != nil {
		return nil, err
	}
	// Each file has two raw fields, and after all those one of counts.
	changes := make([]Change, len(fields)/3)
	for i := range changes {
		c := Change{Path: fields[2*i+1], Kind: Modified}
		switch status := fields[2*i]; status[len(status)-1] {
		case 'A':
			c.Kind = Added
		case 'D':
			c.Kind = Deleted
		}
		plus, rest, _ := strings.Cut(fields[2*len(changes)+i], "\t")
		minus, _, _ := strings.Cut(rest, "\t")
		c.Plus, _ = strconv.Atoi(plus)
		c.Minus, _ = strconv.Atoi(minus)
		changes[i] = c
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// Diff returns the unified diff of the given paths, so none for no paths. If
// it is longer than limit bytes, it is cut after a line and whole is false.
func (s *Store) Diff(ctx context.Context, from, to ID, paths []string, limit int) (diff string, whole bool, err error) {
	if err := check(from, to); err != nil {
		return "", false, err
	}
	out := capped{limit: limit}
	for some := range slices.Chunk(paths, 200) { // a command line has a limit
		args := append([]string{"diff-tree", "-r", "-p", "--no-renames", string(from), string(to), "--"}, some...)
		err := s.git(ctx, call{args: args, out: &out})
		if diff = string(out.data); out.full {
			return diff[:strings.LastIndexByte(diff, '\n')+1], false, nil
		} else if err != nil {
			return "", false, err
		}
	}
	return diff, true, nil
}

// Read returns at most the first limit bytes of a file as it was in a state.
// For a link, that is its target.
func (s *Store) Read(ctx context.Context, id ID, path string, limit int) ([]byte, error) {
	if err := check(id); err != nil {
		return nil, err
	}
	absent := &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	if !filepath.IsLocal(path) {
		return nil, absent
	}
	files, err := s.entries(ctx, id, path)
	if err != nil {
		return nil, err
	}
	file, ok := files[path]
	if !ok {
		return nil, absent
	}
	out := capped{limit: max(limit, len(standIn))}
	if err := s.git(ctx, call{args: []string{"cat-file", "blob", file.Object}, out: &out}); err != nil && !out.full {
		return nil, err
	}
	if strings.HasPrefix(string(out.data), standIn) {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("too large or unreadable, so not kept")}
	}
	return out.data[:min(len(out.data), max(limit, 0))], nil
}

// entries returns the files of a state, or those at and below some paths.
func (s *Store) entries(ctx context.Context, id ID, paths ...string) (map[string]entry, error) {
	lines, err := s.fields(ctx, append([]string{"ls-tree", "-r", "-z", string(id), "--"}, paths...)...)
	files := make(map[string]entry, len(lines))
	for _, line := range lines {
		about, name, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 3 {
			files[name] = entry{Mode: f[0], Object: f[2]}
		}
	}
	return files, err
}
