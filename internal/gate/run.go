package gate

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goppi/internal/gate/testrun"
	"goppi/internal/gate/tree"
	"goppi/internal/store/receipt"
)

const (
	usualTimeout = 30 * time.Minute
	shownOutput  = 6000 // bytes
)

// An Outcome is one run of a check, taken apart.
type Outcome struct {
	receipt.Run
	Results    testrun.Results
	RanNothing bool
	Retried    bool
	Flaky      []string

	output, trouble string
	denied          bool
}

func (g *Gate) run(ctx context.Context, c Check, dir string) (o Outcome, err error) {
	if err := os.MkdirAll(g.Scratch, 0o700); err != nil {
		return o, err
	}
	reports, err := os.MkdirTemp(g.Scratch, "reports-")
	if err != nil {
		return o, err
	}
	defer func() { _ = os.RemoveAll(reports) }() // at worst it is clutter in a cache
	c.Timeout = cmp.Or(c.Timeout, g.Timeout, usualTimeout)
	began := time.Now()
	ran, err := g.Run(ctx, Job{Check: c, Script: testrun.Instrument(c.Command, reports), Dir: dir})
	o = Outcome{Run: receipt.Run{ExitCode: ran.ExitCode, Millis: time.Since(began).Milliseconds()}, trouble: ran.Trouble, denied: ran.Denied}
	if ran.Output == "" {
		return o, cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = os.Remove(ran.Output) }()
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return o, err
	}
	o.Results, o.output, err = testrun.Read(c.Command, ran.Output, reports, dir, began, shownOutput)
	for name, status := range o.Results {
		if status == testrun.Failed {
			o.Failed = append(o.Failed, name)
		}
	}
	slices.Sort(o.Failed)
	o.RanNothing = testrun.RanNothing(o.Results, o.output)
	return o, err
}

// runOnCopy runs a check, once, on a scratch copy of a tree in which some files
// are as they were when the work began.
func (g *Gate) runOnCopy(ctx context.Context, c Check, id tree.ID, restored []string) (Outcome, error) {
	variant := "copy " + strings.Join(restored, "\n")
	if o, ok := g.recall(c.Command, id, variant); ok {
		return o, nil
	}
	dir, remove, err := g.Trees.Scratch(ctx, g.Scratch, id, g.Base, restored)
	if err != nil {
		return Outcome{}, err
	}
	defer remove()
	if err := g.hideSecrets(dir); err != nil {
		return Outcome{}, err
	}
	o, err := g.run(ctx, c, dir)
	if err == nil {
		g.remember(c.Command, id, variant, o)
	}
	return o, err
}

// hideSecrets takes out of a copy what the sandbox hides in the original.
func (g *Gate) hideSecrets(dir string) error {
	up, err := filepath.Rel(g.Root, g.Trees.Top())
	if !g.Confined || err != nil {
		return err
	}
	top := filepath.Join(dir, up)
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && g.Conceals(g.Trees.Top()+strings.TrimPrefix(path, top)) {
			return os.Remove(path)
		}
		return err
	})
}

func runKey(command string, id tree.ID, variant string) string {
	return strings.Join([]string{string(id), variant, command}, "\x00")
}

func (g *Gate) recall(command string, id tree.ID, variant string) (Outcome, bool) {
	o, ok := g.Runs[runKey(command, id, variant)]
	return o, ok
}

func (g *Gate) remember(command string, id tree.ID, variant string, o Outcome) {
	if g.Runs == nil {
		g.Runs = map[string]Outcome{}
	}
	g.Runs[runKey(command, id, variant)] = o
}
