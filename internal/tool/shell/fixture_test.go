package shell_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"goppi/internal/base/codec"
	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/base/realpath"
	"goppi/internal/guard/permission"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

// A fixture is a shell in a project and a home folder of its own.
type fixture struct {
	*testing.T
	*shell.Shell
	base, root, home string
	tasks            chan shell.Task

	mu       sync.Mutex
	vars     env.Vars
	families []proc.Family
}

// newFixture makes its folders in parent. Commands that begin with ": read-only" are that.
func newFixture(t *testing.T, parent string) *fixture {
	base, err := os.MkdirTemp(parent, "goppi-test-")
	if err == nil {
		base, err = realpath.Of(base)
	}
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{T: t, base: base, root: base + "/project", home: base + "/home", tasks: make(chan shell.Task, 16)}
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+rwx", base).Run() // Go's module cache is read-only
		f.must(os.RemoveAll(base))
	})
	f.write(f.root+"/README", "hello\n")
	f.write(f.home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n")
	f.vars = env.Vars{"HOME": f.home, "PATH": os.Getenv("PATH"), "SHELL": "/bin/bash", "LC_ALL": "C"}
	f.Shell, err = shell.New(shell.Config{
		Workspace: tool.NewWorkspace(f.root, f.home), Outputs: &tool.Outputs{Dir: base + "/outputs", Limit: tool.DefaultOutputLimit},
		Env: f.environment, EnvFile: base + "/env.sh",
		Inside: func(dir string) bool { return realpath.Within(dir, f.Workspace.Root) },
		Inspect: func(command, _ string, optOut bool) permission.Effects {
			return permission.Effects{Command: command, Sandboxed: f.Sandbox != nil && !optOut, ReadOnly: strings.HasPrefix(command, ": read-only")}
		},
		Starting: func(family proc.Family, _ string) error {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.families = append(f.families, family)
			return nil
		},
		Ended:   func(proc.Family) {},
		Changed: func(task shell.Task) { f.tasks <- task },
	})
	f.must(err)
	t.Cleanup(func() { f.Close(context.Background(), shell.Hurried) })
	return f
}

func (f *fixture) environment() env.Vars {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.vars
}

func (f *fixture) setenv(vars env.Vars) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.vars = f.vars.With(vars)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(path, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte(content), 0o644))
}

// outside runs a command as the user would, in the project.
func (f *fixture) outside(command string) string {
	f.Helper()
	cmd := exec.Command("bash", "-ec", command)
	cmd.Dir, cmd.Env = f.root, f.environment().List()
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

type input = map[string]any

// call returns what the model would read, and whether that is an error.
func (f *fixture) call(ctx context.Context, t *tool.Tool, in input) (text string, failed bool) {
	action, err := t.Prepare(codec.Encode(in))
	var result tool.Result
	if err == nil {
		result, err = action.Run(ctx)
	}
	if err != nil {
		return err.Error(), true
	}
	for _, block := range result.Content {
		text += block.Text
	}
	return text, result.IsError
}

func (f *fixture) run(command string) (text string, failed bool) {
	return f.call(f.Context(), f.Bash(), input{"command": command})
}

// ok runs a command that must succeed, and returns its result.
func (f *fixture) ok(command string) string {
	f.Helper()
	text, failed := f.run(command)
	if failed {
		f.Fatalf("%s failed:\n%s", command, text)
	}
	return text
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got %q, want %q", got, want)
	}
}

func (f *fixture) contains(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("want %q in:\n%s", part, text)
		}
	}
}
