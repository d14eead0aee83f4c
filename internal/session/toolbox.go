package session

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/base/text"
	"goppi/internal/config/instructions"
	"goppi/internal/guard"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
	"goppi/internal/model/provider"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
	"goppi/internal/tool/file"
	"goppi/internal/tool/history"
	"goppi/internal/tool/lists"
	"goppi/internal/tool/search"
	"goppi/internal/tool/shell"
)

// equip sets up the session's guard, its tools and the pipeline that runs them.
func (s *Session) equip() (err error) {
	c, workspace := s.config, s.log.workspace
	outputLimit, readLimit, err := s.limits()
	if err != nil {
		return err
	}
	outputs := &tool.Outputs{Dir: c.outputsDir(s.log.id), Limit: outputLimit}
	envFile := filepath.Join(outputs.Dir, "env-"+strconv.Itoa(os.Getpid())+".sh")
	if s.memory, err = s.findMemory(); err != nil {
		return err
	}
	readable := slices.DeleteFunc(append(s.outputDirs(), s.memory.Dir, s.memory.Claude), text.Blank)
	s.guard, err = guard.New(c.Setup, guard.Host{
		Readable: readable, Memory: s.memory.Dir, EnvFile: envFile, Cwd: workspace.Cwd, Facts: s.hookFacts, Scrub: s.childEnv,
		Ask: s.sideCall, Deeds: s.deeds, Instructions: func() string { return instructions.Render(s.instructions().Files()) },
		Notify: func(text string) { s.emit(Event{Kind: Notice, Text: text}) }, Tell: s.tell,
	})
	if err != nil {
		return err
	}
	s.shell, err = shell.New(shell.Config{
		Workspace: workspace, Outputs: outputs, Env: s.guard.Env, EnvFile: envFile,
		Inside: s.guard.Inside, Inspect: s.guard.Inspect, Sandbox: s.guard.Sandbox,
		Starting: s.processStarting, Ended: s.processEnded, Changed: s.taskChanged,
	})
	if err != nil {
		return err
	}
	s.listTools = lists.Tools(s.listAccess())
	tools := s.choose(append([]*tool.Tool{
		s.shell.Bash(), file.Edit(workspace), search.Glob(workspace, s.guard.Conceals), search.Grep(workspace, s.guard.Conceals),
		file.Read(workspace, readLimit), s.shell.TaskStop(), file.Write(workspace), history.Tool(s.replay, outputLimit/2),
	}, s.listTools...))
	if c.OutputSchema != nil {
		output, err := outputTool(c.OutputSchema)
		if err != nil {
			return err
		}
		tools = append(tools, output)
	}
	s.tools = tools
	s.pipeline = &tool.Pipeline{Tools: tools, Guard: s.guard, Outputs: outputs, Starting: s.callStarting}
	return nil
}

// limits keeps one result to a quarter of a small window.
func (s *Session) limits() (output int, read file.Limits, err error) {
	const usualReadTokens, bytesPerToken = 25000, 4
	share := cmp.Or(s.caller.Target().Info.Context, math.MaxInt32) / 4
	read.MaxTokens = min(usualReadTokens, share)
	err = s.config.Setup.Vars.Count("CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS", &read.MaxTokens)
	return cmp.Or(s.config.OutputLimit, min(tool.DefaultOutputLimit, share*bytesPerToken)), read, err
}

// outputDirs are where the paths in shortened results lead.
func (s *Session) outputDirs() []string {
	dirs := []string{s.log.id}
	if s.log.header != nil {
		dirs = append(dirs, s.log.header.Ancestors...)
	}
	for i, id := range dirs {
		dirs[i] = permission.Resolve(s.config.outputsDir(id))
	}
	return dirs
}

// choose applies the user's choice of tools, and adds ToolSearch if any wait behind it.
func (s *Session) choose(all []*tool.Tool) []*tool.Tool {
	c := s.config
	wanted := func(name string) bool {
		named := slices.ContainsFunc(c.Tools, func(n string) bool { return permission.CurrentName(n) == name })
		off := name == "ToolSearch" && c.Setup.Vars["ENABLE_TOOL_SEARCH"] == "false"
		return (c.Tools == nil || named) && !c.Setup.Policy.Hides(name) && !off
	}
	known := append(tool.Names(all), "ToolSearch")
	for _, name := range c.Tools {
		if !slices.Contains(known, permission.CurrentName(name)) {
			s.log.notice(fmt.Sprintf("there is no tool named %s; the tools are %s", name, strings.Join(known, ", ")))
		}
	}
	s.leftOut = slices.DeleteFunc(known, wanted)
	tools := slices.DeleteFunc(all, func(t *tool.Tool) bool { return !wanted(t.Name) })
	if len(tool.Deferred(tools)) > 0 && wanted("ToolSearch") {
		return append(tools, tool.Search(tools))
	}
	for _, t := range tools {
		t.Deferred = false
	}
	return tools
}

// childEnv is the environment of every program that the session starts.
func (s *Session) childEnv(vars env.Vars) env.Vars {
	vars = vars.With(env.Vars{
		sessionVariable: s.log.id, "CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_PID": strconv.Itoa(os.Getpid()),
	})
	for _, target := range s.targets {
		// A real key also goes under any other name. A local server's dummy is
		// too likely to be some innocent variable's value.
		const shortestKey = 16
		if key := strings.TrimSpace(vars[target.KeySource]); len(key) >= shortestKey {
			maps.DeleteFunc(vars, func(_, value string) bool { return strings.Contains(value, key) })
		}
		for _, name := range provider.SecretNames(&target) {
			delete(vars, name)
		}
	}
	return vars
}

func (s *Session) callStarting(call model.Block, effects permission.Effects) error {
	s.emit(Event{Kind: CallStarted, Call: &call})
	if effects.ReadOnly {
		return nil
	}
	return s.do(func() error {
		return s.log.record(&journal.Entry{Type: journal.TypeCall, ToolUseID: call.ID, Writes: effects.Writes})
	})
}

func (s *Session) processStarting(family proc.Family, command string) error {
	started := &journal.Entry{Type: journal.TypeProcess, Process: &journal.Process{Family: family, Command: text.Line(command, 200)}}
	return s.do(func() error { return s.log.record(started) })
}

func (s *Session) processEnded(family proc.Family) {
	s.post(func() { // if this line is lost, a resume looks for the command and finds it gone
		_ = s.log.record(&journal.Entry{Type: journal.TypeEnded, Process: &journal.Process{Family: family}})
	})
}

func (s *Session) taskChanged(task shell.Task) {
	s.post(func() {
		s.feed.publish(Event{Kind: TaskChanged, Task: &task})
		if delete(s.awaited, task.ID); task.Awaited && task.Status == shell.Running {
			s.awaited[task.ID] = true
		} else if task.Awaited {
			s.woken = s.woken || !task.Expected
			s.rouse()
		}
		if task.Status != shell.Running && !task.Expected {
			s.news = append(s.news, task.Summary+" Its output is in "+task.OutputFile)
		}
	})
}
