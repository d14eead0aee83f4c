package shell

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/text"
	"goppi/internal/guard/permission"
	"goppi/internal/tool"
)

//go:embed bash.md
var bashDescription string

type bashInput struct {
	Command     string  `json:"command"`
	Timeout     float64 `json:"timeout"`
	Description string  `json:"description"`
	Background  bool    `json:"run_in_background"`
	Awaited     bool    `json:"awaited"`
	OptOut      bool    `json:"dangerouslyDisableSandbox"`
}

// limit returns the time that the call asks for, within bounds.
func (in bashInput) limit(usual, most time.Duration) time.Duration {
	if in.Timeout <= 0 {
		return usual
	}
	return time.Duration(min(in.Timeout*float64(time.Millisecond), float64(most)))
}

// bashData is a result in Claude Code's shape, where Stdout has both streams.
type bashData struct {
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	Interrupted bool   `json:"interrupted"`
	TaskID      string `json:"backgroundTaskId,omitempty"`
	TaskOutput  string `json:"backgroundOutputPath,omitempty"`
	TimedOutMs  int64  `json:"timedOutAfterMs,omitzero"`
	SavedPath   string `json:"persistedOutputPath,omitempty"`
	SavedSize   int64  `json:"persistedOutputSize,omitzero"`
}

// Bash returns the tool that runs commands.
func (s *Shell) Bash() *tool.Tool {
	return &tool.Tool{
		Name:        "Bash",
		Description: bashDescription,
		Schema: fmt.Sprintf(`{"type":"object","properties":{"command":{"type":"string"},
			"timeout":{"type":"number","description":"Milliseconds; default %d, at most %d"},
			"description":{"type":"string","description":"What it does, in a few words, for the user"},
			"run_in_background":{"type":"boolean"},
			"awaited":{"type":"boolean","description":"The work is not done until this background command ends"},
			"dangerouslyDisableSandbox":{"type":"boolean","description":"Only after the sandbox has blocked the command"}},
			"required":["command"],"additionalProperties":false}`,
			s.timeout.Milliseconds(), s.maxTimeout.Milliseconds()),
		Uncapped: true,
		Chained:  true,
		Prepare:  tool.Typed(s.prepare),
	}
}

func (s *Shell) prepare(in bashInput) (tool.Action, error) {
	if text.Blank(in.Command) || strings.Contains(in.Command, "\x00") {
		return tool.Action{}, errors.New("the command is empty, or holds a NUL character")
	}
	if err := s.admit(); err != nil {
		return tool.Action{}, err
	}
	defer s.calls.Done()
	effects, dir := permission.Effects{Command: in.Command}, s.Workspace.Cwd()
	if s.Inspect != nil {
		effects = s.Inspect(in.Command, dir, in.OptOut)
	}
	// A call that starts a task, or that moves the shell out of a deleted
	// folder, cannot be thrown away unseen.
	effects.ReadOnly = effects.ReadOnly && !in.Background && exists(dir)
	return tool.Action{Effects: effects, Run: s.call(func(ctx context.Context) (tool.Result, error) {
		return s.run(ctx, in, effects)
	})}, nil
}

func (s *Shell) run(ctx context.Context, in bashInput, effects permission.Effects) (tool.Result, error) {
	dir := s.Workspace.Cwd()
	switch {
	case exists(dir):
	case effects.ReadOnly:
		return tool.Result{}, fmt.Errorf("not run: the shell's folder, %s, is gone", dir)
	default:
		// The command was meant for that folder, and could do harm in another.
		return tool.Result{}, fmt.Errorf("not run: the shell's folder, %s, is gone. The shell is now in %s; run the command again if it suits that", dir, s.retreat())
	}
	mayBackground := !s.Env().On("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")
	if in.Background && !mayBackground {
		return tool.Result{}, errors.New("background tasks are turned off")
	}
	if s.Sandbox != nil && !effects.Sandboxed && !effects.ReadOnly {
		defer s.Sandbox.Excuse()()
	}
	p, err := s.start(ctx, in.Command, dir, effects.Sandboxed)
	if err != nil {
		return tool.Result{}, err
	}
	if in.Background {
		return s.background(p, in, 0)
	}
	timeout := in.limit(s.timeout, s.maxTimeout)
	select {
	case <-p.done:
	case <-time.After(timeout):
		if mayBackground {
			return s.background(p, in, timeout)
		}
		s.end(p, "was stopped at its time limit of "+timeout.String(), Patient)
	case <-ctx.Done():
		s.end(p, "was interrupted by the user", Hurried)
	}
	<-p.done
	p.output.Close()
	return s.result(p, in.Command, !effects.ReadOnly), nil
}

func (s *Shell) result(p *process, command string, mayMove bool) tool.Result {
	data := bashData{Stdout: text.Clean(strings.TrimRight(p.output.String(), "\n"))}
	data.SavedPath, data.SavedSize = p.output.Saved()
	lines, failed := []string{data.Stdout}, true
	switch why := p.stopped.Load(); {
	case why != nil:
		data.Interrupted = true
		lines = append(lines, "The command "+*why+".")
	case p.status == 0, p.status == 1 && answersNo(command):
		failed = false
		if p.status == 1 {
			lines = append(lines, "(exit code 1: no match, or a difference)")
		}
	default:
		lines = []string{fmt.Sprintf("Exit code %d", p.status), data.Stdout}
	}
	if !data.Interrupted {
		lines = append(lines, p.sandboxNews(failed))
	}
	if mayMove {
		lines = append(lines, s.follow(p.cwd))
	}
	result := tool.Textf("%s", strings.Join(slices.DeleteFunc(lines, text.Blank), "\n"))
	if result.IsError, result.Data = failed, data; !data.Interrupted {
		result.ExitCode = new(p.status)
	}
	return result
}

// follow moves to the folder that a command ended in, or says why it does not.
func (s *Shell) follow(dir string) (note string) {
	dir = cmp.Or(dir, s.Workspace.Cwd())
	switch {
	case !exists(dir) && (dir == s.Workspace.Cwd() || s.Inside(dir)): // others may exist only in the sandbox
		return "The shell's folder is gone; it is now in " + s.retreat()
	case dir == s.Workspace.Cwd(), s.Env().On("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"):
	case s.Inside(dir):
		s.Workspace.SetCwd(dir)
	default:
		return "The shell does not stay outside the working folders; it is back in " + s.retreat()
	}
	return ""
}

// retreat moves to the project's root or, if that is gone too, to the home folder.
func (s *Shell) retreat() string {
	dir := s.Workspace.Root
	if !exists(dir) {
		dir = s.Workspace.Home
	}
	s.Workspace.SetCwd(dir)
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// answersNo reports whether status 1 from command means "no" and not "failed".
// After "&&" it could have come from either side, so that counts as a failure.
func answersNo(command string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return false
	}
	last := file.Stmts[0]
	for {
		pipe, ok := last.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe {
			break
		}
		last = pipe.Y
	}
	call, ok := last.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	name := call.Args[0].Lit()
	if name == "git" && len(call.Args) > 1 {
		name += " " + call.Args[1].Lit()
	}
	return slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "find", "diff", "test", "[", "git diff", "git grep"}, name)
}
