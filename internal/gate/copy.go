package gate

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/gate/testrun"
	"goppi/internal/gate/tree"
)

// runOnCopy runs a check, once, on a scratch copy of a tree in which some files
// are as they were when the work began. Without a copy there is no exit code.
func (g *Gate) runOnCopy(ctx context.Context, c Check, id tree.ID, restored []string) (Outcome, error) {
	variant := "copy " + strings.Join(restored, "\n")
	if o, ok := g.recall(c.Command, id, variant); ok {
		return o, nil
	}
	// A copy shares the live virtual environment, which this would point at the copy.
	if regexp.MustCompile(`\b(pip[\d.]*|uv|poetry|pdm|setup\.py) +(install|sync|develop)\b`).MatchString(c.Command) {
		return Outcome{}, nil
	}
	dir, remove, err := g.Trees.Scratch(ctx, g.Scratch, id, g.Base, restored)
	if err != nil {
		return Outcome{}, context.Cause(ctx)
	}
	defer remove()
	if err := g.furnish(ctx, dir, id); err != nil {
		return Outcome{}, context.Cause(ctx)
	}
	o, err := g.run(ctx, c, dir)
	if err == nil {
		g.remember(c.Command, id, variant, o)
	}
	return o, err
}

// topOf returns the top of the copy whose project folder is dir.
func (g *Gate) topOf(dir string) string {
	return strings.TrimSuffix(dir, strings.TrimPrefix(g.Root, g.Trees.Top()))
}

// redirect returns the script that keeps a command to a copy.
func (g *Gate) redirect(command, reports, dir string) string {
	top := regexp.MustCompile(regexp.QuoteMeta(g.Trees.Top()) + `([^\w.-]|$)`)
	command = top.ReplaceAllString(command, strings.ReplaceAll(g.topOf(dir), "$", "$$")+"$1")
	script := "export UV_NO_SYNC=1 PIP_DRY_RUN=1\n"
	for _, manifest := range []string{"pyproject.toml", "setup.py"} {
		// An editable install would import the live code.
		if _, err := os.Stat(filepath.Join(dir, manifest)); err == nil {
			sources, _ := syntax.Quote(filepath.Join(dir, "src")+":"+dir, syntax.LangBash) // a path holds no NUL
			script += "export PYTHONPATH=" + sources + "${PYTHONPATH:+:$PYTHONPATH}\n"
			break
		}
	}
	return script + testrun.Instrument(command, reports)
}

// furnish gives a copy the small ignored files, such as .env or generated code,
// that lie beside its own and are older than the work. It takes out what the
// sandbox hides in the original.
func (g *Gate) furnish(ctx context.Context, dir string, id tree.ID) error {
	const largest = 1 << 20
	top, live := g.topOf(dir), g.Trees.Top()
	now, err := g.Trees.Snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := g.Trees.Changes(ctx, id, now)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, c := range changes {
		changed[filepath.Join(live, c.Path)] = true
	}
	hidden := func(path string) bool { return g.Confined && g.Conceals(path) }
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		original := live + strings.TrimPrefix(path, top)
		switch {
		case err != nil:
			return err
		case !entry.IsDir() && hidden(original):
			return os.Remove(path)
		case !entry.IsDir():
			return nil
		case entry.Name() == ".git" || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		neighbours, _ := os.ReadDir(original) // the work may have removed the folder
		for _, n := range neighbours {
			from, to := filepath.Join(original, n.Name()), filepath.Join(path, n.Name())
			if _, err := os.Lstat(to); err == nil || !n.Type().IsRegular() || n.Name() == ".git" || changed[from] || hidden(from) {
				continue
			}
			if info, err := n.Info(); err == nil && info.Size() <= largest && info.ModTime().Before(g.Began) {
				if content, err := os.ReadFile(from); err == nil {
					_ = os.WriteFile(to, content, info.Mode().Perm()) // the control run shows whether it is missed
				}
			}
		}
		return nil
	})
}

// sweep removes the copies that a crash has left behind.
func (g *Gate) sweep() {
	const abandoned = 24 * time.Hour
	for _, pattern := range []string{"goppi-scratch-*", "reports-*"} {
		paths, _ := filepath.Glob(filepath.Join(g.Scratch, pattern))
		for _, path := range paths {
			if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > abandoned {
				_ = os.RemoveAll(path) // the next sweep tries again
			}
		}
	}
}
