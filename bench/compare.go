package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

// patience is how long an agent may spend on a scenario in one round before it
// is not run again. A slow run varies little, and would hold up the rest.
const patience = 4 * time.Second

// compare measures the rows for all agents, of which goppi is the first.
func compare(ctx context.Context, lab *lab, agents []agent, rows []row, rounds int) *table {
	t := &table{heading: "Work"}
	for _, a := range agents {
		t.columns = append(t.columns, lab.title(ctx, a.name, a.path))
		// Warm the disk cache. A failure will show again in the rows.
		_, _ = lab.run(ctx, a, greeting())
	}
	var scenarios []scenario
	for _, r := range rows {
		t.addLine(r.label, r.target)
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == r.scenario.name }) {
			scenarios = append(scenarios, r.scenario)
		}
	}

	// sample runs a scenario once for every row that needs it.
	sample := func(s scenario, column int) error {
		trial, err := lab.run(ctx, agents[column], s)
		for i, r := range rows {
			switch cell := &t.lines[i].cells[column]; {
			case r.scenario.name != s.name:
			case err != nil:
				cell.add(nil, err)
			default:
				cell.add(r.measure(trial))
			}
		}
		return err
	}
	for round := 1; round <= rounds && ctx.Err() == nil; round++ {
		for _, s := range scenarios {
			fmt.Fprintf(os.Stderr, "round %d of %d: %s\n", round, rounds, s.name)
			interleave(s.runs, len(agents), func(column int) error { return sample(s, column) })
		}
	}
	return t
}

// interleave has the contestants take turns, so that a busy moment on the
// machine does not fall on one of them alone.
func interleave(runs, contestants int, sample func(contestant int) error) {
	spent := make([]time.Duration, contestants)
	for range runs {
		for i := range contestants {
			if spent[i] >= patience {
				continue
			}
			began := time.Now()
			if err := sample(i); err != nil {
				spent[i] = patience
			}
			spent[i] += time.Since(began)
		}
	}
}
