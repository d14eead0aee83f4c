package shell

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/text"
	"goppi/internal/tool"
)

//go:embed taskstop.md
var taskStopDescription string

const usualTaskTime, maxTaskTime = 30 * time.Minute, 2 * time.Hour

// A Task is a command in the background.
type Task struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	OutputFile  string `json:"outputFile"`
	Status      string `json:"status"`
	Summary     string `json:"summary,omitempty"` // how it ended, as a sentence
	// Awaited is set when the work is not done until it has ended.
	Awaited bool `json:"awaited,omitzero"`
	// Expected is set when the model itself stopped it, and needs no telling.
	Expected bool `json:"-"`
}

// The values of Task.Status.
const (
	Running   = "running"
	Completed = "completed"
	Failed    = "failed"
	Stopped   = "stopped"
)

const stoppedOnRequest = "was stopped with TaskStop"

type task struct {
	*process
	command string
}

// background lets a process go on by itself: at once, or because it has run
// for timedOut.
func (s *Shell) background(p *process, in bashInput, timedOut time.Duration) (tool.Result, error) {
	soFar := text.Clean(p.output.String())
	path, err := p.output.Save()
	if err != nil {
		s.end(p, "was stopped", Hurried)
		p.output.Close()
		return tool.Result{}, fmt.Errorf("the command was stopped, as its output cannot be kept: %w", err)
	}
	t := Task{ID: "b" + strings.ToLower(rand.Text()[:7]), Description: text.Line(cmp.Or(in.Description, in.Command), 120), OutputFile: path, Status: Running, Awaited: in.Awaited}
	s.mu.Lock()
	s.tasks[t.ID] = &task{process: p, command: in.Command}
	s.mu.Unlock()
	s.Changed(t)

	limit := in.limit(usualTaskTime, maxTaskTime)
	data := bashData{TaskID: t.ID, TaskOutput: path}
	result := tool.Textf("Running in the background as task %s. Output goes to %s", t.ID, path)
	if timedOut > 0 {
		limit, data.Stdout, data.TimedOutMs = usualTaskTime, soFar, timedOut.Milliseconds()
		result = tool.Textf("Still running after %s, so it goes on in the background as task %s. Output goes to %s. So far:\n%s", timedOut, t.ID, path, soFar)
		result.Unfinished = true
	}
	result.Data = data
	s.watchers.Go(func() { s.await(p, t, limit) })
	return result, nil
}

func (s *Shell) await(p *process, t Task, limit time.Duration) {
	select {
	case <-p.done:
	case <-time.After(limit):
		s.end(p, "was stopped at its time limit of "+limit.String(), Patient)
		<-p.done
	}
	ending := fmt.Sprintf("ended with exit code %d", p.status)
	switch why := p.stopped.Load(); {
	case why != nil:
		t.Status, ending, t.Expected = Stopped, *why, *why == stoppedOnRequest
	case p.status == 0:
		t.Status = Completed
	default:
		t.Status = Failed
	}
	t.Summary = fmt.Sprintf("Background task %s (%s) %s.", t.ID, t.Description, ending)
	if t.Status != Stopped {
		t.Summary = strings.TrimSpace(t.Summary + " " + p.sandboxNews(t.Status == Failed))
	}
	s.Changed(t)
	<-p.drained // what it left running may still write
	p.output.Close()
}

// TaskStop returns the tool that stops a background task.
func (s *Shell) TaskStop() *tool.Tool {
	type input struct {
		TaskID  string `json:"task_id"`
		ShellID string `json:"shell_id"`
	}
	return &tool.Tool{
		Name:        "TaskStop",
		Description: taskStopDescription,
		Schema:      `{"type":"object","properties":{"task_id":{"type":"string"},"shell_id":{"type":"string","description":"Old name of task_id"}},"additionalProperties":false}`,
		Deferred:    true,
		Prepare: tool.Typed(func(in input) (tool.Action, error) {
			return tool.Action{Run: s.call(func(ctx context.Context) (tool.Result, error) {
				return s.stopTask(ctx, cmp.Or(in.TaskID, in.ShellID))
			})}, nil
		}),
	}
}

func (s *Shell) stopTask(ctx context.Context, id string) (tool.Result, error) {
	s.mu.Lock()
	t, known := s.tasks[id], slices.Sorted(maps.Keys(s.tasks))
	live := false
	if t != nil {
		_, live = s.live[t.process]
	}
	s.mu.Unlock()
	if t == nil {
		return tool.Result{}, fmt.Errorf("there is no task %q. Tasks of this run: %s", id, cmp.Or(strings.Join(known, ", "), "none"))
	}
	message := "Task " + id + " had already ended."
	if live {
		s.endUnless(ctx, t.process, stoppedOnRequest, Patient)
		message = "Stopped task " + id + "."
	}
	result := tool.Textf("%s", message)
	result.Data = map[string]string{"message": message, "task_id": id, "task_type": "local_bash", "command": t.command}
	return result, nil
}
