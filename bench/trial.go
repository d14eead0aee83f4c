package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"goppi/internal/model/modeltest"
)

const timeLimit = 3 * time.Minute

// A trial is one run of an agent through a scenario.
type trial struct {
	plan
	launched, exited time.Time
	state            *os.ProcessState
	requests         []*modeltest.Request // without side calls
	stdout           string

	mu         sync.Mutex // the script runs on the server's goroutines
	pid        int
	played     int
	peakMemory memoryReading
}

// A memoryReading gives a process's peak memory in bytes, once it has exited.
type memoryReading func(*os.ProcessState) (int64, error)

// run returns a trial only if the agent really did the work.
func (l *lab) run(ctx context.Context, a agent, s scenario) (*trial, error) {
	ctx, cancel := limit(ctx, timeLimit)
	defer cancel()
	site, err := l.newSite()
	if err != nil {
		return nil, err
	}
	t := &trial{plan: s.plan(a, site.repository)}
	server := modeltest.Start(t.script, modeltest.Lenient())
	defer server.Close()
	command, err := l.prepare(ctx, site, a, t.files, server.URL)
	if err != nil {
		return nil, err
	}
	if err := t.execute(command, site.folder); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	t.requests = slices.DeleteFunc(server.Requests(), isSideCall)
	return t, t.verify()
}

// isSideCall reports whether a request is for something like a title.
func isSideCall(r *modeltest.Request) bool { return len(r.Tools) == 0 }

func sideAnswer() modeltest.Reply { return modeltest.Reply{Text: "Benchmark"} }

func (t *trial) script(r *modeltest.Request) modeltest.Reply {
	if isSideCall(r) {
		return sideAnswer()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.played < len(t.steps) {
		t.played++
		return modeltest.Reply{Calls: []modeltest.Call{t.steps[t.played-1].call}}
	}
	if t.played > 0 { // after steps, no row counts the time that this takes
		t.peakMemory = readMemory(t.pid)
	}
	return t.answer
}

// execute sends the output to files, because with pipes the wait would last
// until the last helper of the agent has closed them.
func (t *trial) execute(command *exec.Cmd, folder string) (err error) {
	var streams [2]*os.File
	for i := range streams {
		if streams[i], err = os.CreateTemp(folder, "output-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, streams[i].Close()) }()
	}
	command.Stdout, command.Stderr = streams[0], streams[1]

	// Our own garbage collector would take a core from the agent.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	if err := t.launch(command); err != nil {
		return err
	}
	failure := command.Wait()
	t.exited, t.state = time.Now(), command.ProcessState

	stdout, outErr := os.ReadFile(streams[0].Name())
	stderr, errErr := os.ReadFile(streams[1].Name())
	t.stdout = string(stdout)
	if failure != nil {
		return fmt.Errorf("%w: %s", failure, ending(t.stdout+string(stderr)))
	}
	return errors.Join(outErr, errErr)
}

func (t *trial) launch(command *exec.Cmd) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.launched = time.Now()
	if err := command.Start(); err != nil {
		return err
	}
	t.pid = command.Process.Pid
	return nil
}

func (t *trial) verify() error {
	if want := len(t.steps) + 1; len(t.requests) != want {
		return fmt.Errorf("made %d requests in place of %d: %s", len(t.requests), want, ending(t.stdout))
	}
	for i, step := range t.steps {
		// An agent may cut old history, but not the step that it is answering.
		results := t.requests[i+1].Last().Results
		if len(results) != 1 {
			return fmt.Errorf("after step %d, sent a history that ends in %d results", i+1, len(results))
		}
		if err := step.check(results[0]); err != nil {
			return fmt.Errorf("at step %d: %w", i+1, err)
		}
	}
	if !strings.Contains(t.stdout, strings.TrimSpace(t.answer.Text)) {
		return fmt.Errorf("the answer did not reach standard output: %s", ending(t.stdout))
	}
	return nil
}

// stepTimes returns the milliseconds from each answer to the next request.
func (t *trial) stepTimes() []float64 {
	times := make([]float64, len(t.steps))
	for i := range times {
		times[i] = milliseconds(t.requests[i].Answered, t.requests[i+1].Arrived)
	}
	return times
}

// ending quotes the end of some output, where the cause of a failure tends to be.
func ending(output string) string {
	const size = 200
	output = strings.TrimSpace(output)
	return fmt.Sprintf("%q", output[max(0, len(output)-size):])
}
