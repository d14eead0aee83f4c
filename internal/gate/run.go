package gate

import (
	"cmp"
	"context"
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
	job, began := Job{Check: c, Script: testrun.Instrument(c.Command, reports), Dir: dir}, time.Now()
	if dir != g.Root {
		job.Script = g.redirect(c.Command, reports, dir)
	}
	ran, err := g.Run(ctx, job)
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
		switch status {
		case testrun.Failed:
			o.Failed = append(o.Failed, name)
		case testrun.Passed:
			o.Passing++
		}
	}
	slices.Sort(o.Failed)
	o.RanNothing = testrun.RanNothing(o.Results, o.output)
	return o, err
}

// dropByteCode removes what Python has cached of changed files. It would take
// that for current after an edit of the same size in the same second.
func (g *Gate) dropByteCode(changes []tree.Change) {
	for _, c := range changes {
		stem, isPython := strings.CutSuffix(filepath.Base(c.Path), ".py")
		if !isPython {
			continue
		}
		cache := filepath.Join(g.Trees.Top(), filepath.Dir(c.Path), "__pycache__")
		files, _ := os.ReadDir(cache) // there may be none
		for _, f := range files {
			if strings.HasPrefix(f.Name(), stem+".") && strings.HasSuffix(f.Name(), ".pyc") {
				_ = os.Remove(filepath.Join(cache, f.Name()))
			}
		}
	}
}

// inPlace is the variant of a run on the live tree, before the work.
const inPlace = "in place"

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
