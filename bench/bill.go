package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"goppi/internal/model/modeltest"
)

const (
	billID        = "bill"
	billTimeLimit = 20 * time.Minute

	// Dollars for a million tokens of claudeModel.
	inputPrice, cacheWritePrice, cacheReadPrice = 2, 2.5, 0.10
)

// compareBills gives the long job once to goppi and to Claude Code, if that is
// among the agents. Nothing in it is timed, so more runs would tell no more.
func compareBills(ctx context.Context, lab *lab, agents []agent) *table {
	agents = slices.DeleteFunc(slices.Clone(agents), func(a agent) bool { return a.name != goppi().name && a.name != claudeCode().name })
	t := &table{heading: "Cost"}
	for _, a := range agents {
		t.columns = append(t.columns, lab.title(ctx, a.name, a.path))
	}
	t.addLine(fmt.Sprintf("**Bill**: input of a job of %d steps ($)", jobSteps), target{ratio: 1. / 2})
	for i, a := range agents {
		fmt.Fprintf(os.Stderr, "%s: %s\n", billID, a.name)
		dollars, err := lab.bill(ctx, a)
		t.lines[0].cells[i].add([]float64{dollars}, err)
	}
	return t
}

// bill returns the price of all the input that an agent sent for the job.
func (l *lab) bill(ctx context.Context, a agent) (float64, error) {
	ctx, cancel := limit(ctx, billTimeLimit)
	defer cancel()
	site, err := l.newSite()
	if err != nil {
		return 0, err
	}
	w := &worker{job: newJob(site.repository)}
	server := modeltest.Start(w.script, modeltest.KeepLast(1))
	defer server.Close()
	command, err := l.prepare(ctx, site, a, w.before, server.URL)
	if err != nil {
		return 0, err
	}
	if output, err := command.CombinedOutput(); err != nil {
		return 0, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %s", err, ending(string(output))))
	}
	// A refused request costs nothing, and an agent that recovers has still done the job.
	for _, refusal := range server.Refusals() {
		fmt.Fprintln(os.Stderr, "  refused:", refusal)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	fmt.Fprintf(os.Stderr, "  $%.2f: %d requests, %d files read again, %d summaries or handoffs; tokens: %d plain, %d written to the cache, %d read from it\n",
		price(w.usage), w.requests, w.rereads, w.notes, w.usage.Input, w.usage.CacheWrite, w.usage.CacheRead)
	return price(w.usage), w.verify()
}

func price(u modeltest.Usage) float64 {
	return (float64(u.Input)*inputPrice + float64(u.CacheWrite)*cacheWritePrice + float64(u.CacheRead)*cacheReadPrice) / 1e6
}

// verify checks that the job was done to its end, and that its edits are on disk.
func (w *worker) verify() error {
	if w.failure != nil {
		return w.failure
	}
	if w.played < len(w.steps) {
		return fmt.Errorf("stopped after %d steps of %d", w.played, len(w.steps))
	}
	for _, name := range slices.Sorted(maps.Keys(w.after)) {
		text, err := os.ReadFile(filepath.Join(w.root, name))
		if err != nil {
			return err
		}
		if string(text) != w.after[name] {
			return fmt.Errorf("%s is not as the job's edits should have left it", name)
		}
	}
	return nil
}
