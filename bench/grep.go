package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	grepID   = "grep"
	grepRuns = 5 // in a round
)

// A search looks for files in Go's source. Each finds some, and few enough for
// the whole list to reach the model.
type search struct {
	kind, pattern string
	ignoreCase    bool
}

var searches = [...]search{
	{kind: "literal", pattern: `ErrShortWrite`},
	{kind: "ignoring case", pattern: `deadline exceeded`, ignoreCase: true},
	{kind: "alternation", pattern: `ErrNoProgress|SetFinalizer|NewCipher`},
	{kind: "word in the middle", pattern: `func \w+Handler`},
	{kind: "no literal", pattern: `[A-Z]{12}[a-z]{3}`},
}

// compareGrep times goppi's Grep, from the answer to the next request, beside
// ripgrep from launch to exit.
func compareGrep(ctx context.Context, lab *lab, own agent, rounds int) (*table, error) {
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Go's source: %w", err)
	}
	g := &grepContest{lab: lab, own: own, root: filepath.Join(strings.TrimSpace(string(goroot)), "src")}
	g.own.args = append([]string{"--add-dir", g.root}, own.args...)
	t := &table{heading: "**Grep** over GOROOT/src (ms)", columns: []string{own.name}}
	contestants := []func(context.Context) ([]float64, error){g.runGoppi}

	if g.ripgrep = lab.find("rg"); g.ripgrep == "" {
		g.ripgrep, _ = exec.LookPath("rg") // without it, goppi is timed alone
	}
	if g.ripgrep != "" {
		t.columns = append(t.columns, lab.title(ctx, "ripgrep", g.ripgrep))
		contestants = append(contestants, g.runRipgrep)
	}
	for _, s := range searches {
		t.addLine(fmt.Sprintf("%s: `%s`", s.kind, s.pattern), target{ratio: 1.5})
	}
	for _, warmUp := range contestants {
		_, _ = warmUp(ctx) // a failure will show again below
	}
	for round := 1; round <= rounds && ctx.Err() == nil; round++ {
		fmt.Fprintf(os.Stderr, "round %d of %d: grep\n", round, rounds)
		interleave(grepRuns, len(contestants), func(column int) error {
			times, err := contestants[column](ctx)
			for i := range searches {
				if cell := &t.lines[i].cells[column]; err != nil {
					cell.add(nil, err)
				} else {
					cell.add(times[i:i+1], nil)
				}
			}
			return err
		})
	}
	return t, nil
}

// A grepContest runs all the searches, and returns the milliseconds of each.
type grepContest struct {
	lab     *lab
	own     agent
	ripgrep string
	root    string
	found   [len(searches)][]string // by ripgrep; goppi must find them too
}

func (g *grepContest) runGoppi(ctx context.Context) ([]float64, error) {
	p := plan{answer: done()}
	for i, s := range searches {
		grep := call("Grep", input{"pattern": s.pattern, "path": g.root, "-i": s.ignoreCase, "head_limit": 0})
		p.steps = append(p.steps, step{grep, append([]string{".go"}, g.found[i]...)})
	}
	trial, err := g.lab.run(ctx, g.own, scenario{plan: func(agent, string) plan { return p }})
	if err != nil {
		return nil, err
	}
	return trial.stepTimes(), nil
}

func (g *grepContest) runRipgrep(ctx context.Context) ([]float64, error) {
	var times []float64
	for i, s := range searches {
		args := []string{"--hidden", "--files-with-matches", "--regexp", s.pattern}
		if s.ignoreCase {
			args = append(args, "--ignore-case")
		}
		command := g.lab.command(ctx, g.lab.scratch, g.ripgrep, args...)
		command.Dir = g.root
		began := time.Now()
		output, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("searching for %s: %w", s.pattern, err)
		}
		times = append(times, milliseconds(began, time.Now()))
		g.found[i] = strings.Fields(string(output))
	}
	return times, nil
}
