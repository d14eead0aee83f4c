// Command bench measures what goppi and other coding agents cost by themselves,
// against a scripted model on loopback that answers at once.
//
//	go run ./bench -peers DIR:DIR
//
// Peers are looked for only in the given folders, so that nobody's own
// installation is run unasked. Only ratios from one run carry over to another
// machine.
//
//	go run ./bench -judge MODEL
//
// scores the gate's judge on a real model instead, which is found from the
// environment as goppi finds it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"goppi/internal/base/env"
)

func main() {
	var ids []string
	for _, r := range rows() {
		ids = append(ids, r.id)
	}
	ids = append(ids, grepID, rulesID, billID)
	rounds := flag.Int("rounds", 3, "how many times to go through all the agents")
	wanted := flag.String("rows", strings.Join(ids, ","), "the rows to measure")
	peers := flag.String("peers", "", "`folders` that hold the peers and what they need, separated as in PATH")
	judgeModel := flag.String("judge", "", "score the gate's judge on this `model`, and measure nothing else")
	flag.Parse()

	selected := strings.Split(*wanted, ",")
	if *rounds < 1 || flag.NArg() > 0 || slices.ContainsFunc(selected, func(id string) bool { return !slices.Contains(ids, id) }) {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *judgeModel != "" {
		err = scoreJudge(ctx, env.Parse(os.Environ()), *judgeModel, os.Stdout, os.Stderr)
	} else {
		err = run(ctx, *rounds, selected, filepath.SplitList(*peers))
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int, selected, peerFolders []string) (err error) {
	laboratory, err := newLab(peerFolders)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(laboratory.scratch)) }()

	own := goppi()
	if own.path, err = build(ctx, laboratory.scratch); err != nil {
		return err
	}
	agents := []agent{own}
	for _, peer := range peers() {
		if peer.path = laboratory.find(peer.program); peer.path != "" {
			agents = append(agents, peer)
		}
	}

	var tables []*table
	if chosen := slices.DeleteFunc(rows(), func(r row) bool { return !slices.Contains(selected, r.id) }); len(chosen) > 0 {
		tables = append(tables, compare(ctx, laboratory, agents, chosen, rounds))
	}
	for _, other := range []struct {
		id      string
		compare func(context.Context, *lab, agent, int) (*table, error)
	}{{grepID, compareGrep}, {rulesID, compareRules}} {
		if !slices.Contains(selected, other.id) {
			continue
		}
		t, err := other.compare(ctx, laboratory, own, rounds)
		if err != nil {
			return err
		}
		tables = append(tables, t)
	}
	if slices.Contains(selected, billID) {
		tables = append(tables, compareBills(ctx, laboratory, agents))
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}

	fmt.Printf("Medians over %d round(s) on %s/%s with %d cores.\n", rounds, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, t := range tables {
		fmt.Print("\n", t.markdown())
	}
	if slices.ContainsFunc(tables, (*table).goppiFailed) {
		return errors.New("goppi failed")
	}
	return nil
}

// build compiles goppi into a folder and returns the program's path.
func build(ctx context.Context, folder string) (string, error) {
	command := exec.CommandContext(ctx, "go", "build", "-o", folder, "goppi/cmd/goppi")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building goppi: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(folder, "goppi"))
}
