package shell_test

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"goppi/internal/base/codec"
	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/guard/permission"
	"goppi/internal/tool/shell"
)

func TestLaterCommandsGetAChangedEnvironment(t *testing.T) {
	f := newFixture(t, "")
	f.equal(f.ok("echo $A-$B"), "-")
	f.setenv(env.Vars{"A": "1"})
	f.equal(f.ok("echo $A-$B"), "1-")
	f.write(f.EnvFile, "export B=2\n")
	f.equal(f.ok("echo $A-$B"), "1-2")
}

func TestReadOnlyCommandsRunSideBySideAndNeverMove(t *testing.T) {
	f := newFixture(t, "")
	f.outside("mkdir sub; mkfifo pipe")
	var both sync.WaitGroup
	for command, want := range map[string]string{"cd sub; cat ../pipe": "met", "cd sub; echo met >../pipe": ""} {
		both.Go(func() {
			got, _ := f.run(": read-only; " + command)
			f.equal(got, want)
		})
	}
	both.Wait()
	f.equal(f.Workspace.Cwd(), f.root)
}

func TestACallThatMustBeSeenIsNotReadOnly(t *testing.T) {
	f := newFixture(t, "")
	readOnly := func(background bool) bool {
		action, err := f.Bash().Prepare(codec.Encode(input{"command": ": read-only", "run_in_background": background}))
		f.must(err)
		return action.Effects.ReadOnly
	}
	if !readOnly(false) || readOnly(true) {
		t.Error("want only the call in the foreground to be read-only")
	}
	f.Workspace.SetCwd(f.root + "/gone")
	if readOnly(false) {
		t.Error("a call that will move the shell out of a deleted folder is read-only")
	}
}

func TestNothingHappensAfterClose(t *testing.T) {
	for i := range 20 {
		f := newFixture(t, "")
		var closed atomic.Bool
		started := make(chan proc.Family, 8)
		check := func() {
			if closed.Load() {
				t.Error("a callback after Close")
			}
		}
		f.Starting = func(family proc.Family, _ string) error { check(); started <- family; return nil }
		f.Ended = func(proc.Family) { check() }
		var calls sync.WaitGroup
		for j := range cap(started) {
			ctx, abandon := context.WithCancel(t.Context())
			calls.Go(func() { f.call(ctx, f.Bash(), input{"command": ": read-only; tail -f /dev/null"}) })
			t.Cleanup(abandon)
			if j%2 == 0 {
				abandon()
			}
		}
		if i%2 == 0 {
			started <- <-started
		}
		f.Close(context.Background(), shell.Hurried)
		closed.Store(true)
		calls.Wait()
		close(started)
		for family := range started {
			if family.LeaderRuns() {
				t.Errorf("process %d still runs", family.ID)
			}
		}
		text, _ := f.run("true")
		f.contains(text, "not run")
	}
}

func TestACommandForTheSandboxDoesNotRunWithoutOne(t *testing.T) {
	f := newFixture(t, "")
	f.Inspect = func(string, string, bool) permission.Effects { return permission.Effects{Sandboxed: true} }
	text, _ := f.run("touch ran")
	if _, err := os.Stat(f.root + "/ran"); err == nil {
		t.Error("it ran")
	}
	f.contains(text, "not run")
}
