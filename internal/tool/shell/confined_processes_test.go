//go:build installed && linux

package shell_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"goppi/internal/base/env"
	"goppi/internal/guard/sandbox"
	"goppi/internal/tool/shell"
)

func TestTheShellIsTheSameInside(t *testing.T) {
	for _, program := range []string{"bash", "zsh"} {
		c := confine(t)
		c.write(c.home+"/."+program+"rc", "alias greet='echo hello'\n")
		c.setenv(env.Vars{"SHELL": c.outside("command -v " + program), "ODD": "\xff"})
		text, _ := c.run("mkdir sub; cd sub; exit 3")
		c.equal(text, "Exit code 3")
		c.equal(c.ok("greet; pwd; printf %s $ODD | od -An -tx1; cat <<<here"), "hello\n"+c.root+"/sub\n ff\nhere")
		c.contains(c.ok("cd $(mktemp -d -p /tmp)"), "does not stay outside")
		text, _ = c.run("kill -9 $$")
		c.equal(text, "Exit code 137")
		c.equal(c.ok("grep -q sandbox-helper /proc/1/cmdline && for s in TERM INT HUP QUIT STOP KILL; do kill -$s 1; done && echo alive"), "alive")

		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				text, _ := c.run(fmt.Sprint(": read-only; echo ", i))
				c.equal(text, fmt.Sprint(i))
			})
		}
		calls.Wait()
	}
}

func TestAServerLivesOnForTheNextCommand(t *testing.T) {
	c := confine(t)
	pid := c.ok(`mkfifo ready; node -e 'http.createServer((_, r) => r.end("served")).listen(8123, "127.0.0.1", () => fs.writeFileSync("ready", ""))' & cat ready; echo $!`)
	c.Sandbox.Rescan()
	c.change(func(p *sandbox.Profile) { p.AllowedDomains = []string{"example.com"} })
	c.equal(c.ok("curl -sS http://localhost:8123"), "served")
	c.ok("kill " + pid + "; while kill -0 " + pid + " 2>/dev/null; do :; done; ! curl -s http://localhost:8123")
}

func TestTasksAndInterrupts(t *testing.T) {
	c := confine(t)
	text, _ := c.call(t.Context(), c.Bash(), input{"command": "tail -f /dev/null", "timeout": 1})
	c.contains(text, "goes on in the background")
	task := <-c.tasks
	// It can be stopped even from a cell that has been replaced.
	c.change(func(p *sandbox.Profile) { p.Writable = []string{c.home} })
	c.contains(c.ok("touch ~/new; cat "+task.OutputFile), "was rebuilt")
	text, _ = c.call(t.Context(), c.TaskStop(), input{"task_id": task.ID})
	c.contains(text, "Stopped task")
	c.equal((<-c.tasks).Status, shell.Stopped)

	c.call(t.Context(), c.Bash(), input{"command": "touch .git/config", "run_in_background": true})
	<-c.tasks
	c.contains((<-c.tasks).Summary, "exit code 1", "dangerouslyDisableSandbox")

	c.outside("mkfifo ready")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(c.root + "/ready")
		interrupt()
	}()
	text, _ = c.call(ctx, c.Bash(), input{"command": "trap '' TERM; : >ready; tail -f /dev/null"})
	c.contains(text, "interrupted")
	for _, family := range c.families {
		if family.Survives("HOME=" + c.home) {
			t.Errorf("process %d still runs", family.ID)
		}
	}
}

// daemon leaves its session, and holds the pipe "alive" for as long as it lives.
const daemon = "exec 9>alive; setsid tail -f /dev/null >/dev/null 2>&1 19>&- &"

// awaitDaemon returns once a daemon has started, end has been called, and the daemon has died.
func (c *confined) awaitDaemon(start, end func()) {
	c.outside("mkfifo alive")
	var starting sync.WaitGroup
	starting.Go(start)
	alive, err := os.Open(c.root + "/alive")
	c.must(err)
	defer func() { _ = alive.Close() }()
	starting.Wait()
	end()
	_, err = io.ReadAll(alive)
	c.must(err)
}

func TestCloseEndsEvenADaemon(t *testing.T) {
	c := confine(t)
	c.awaitDaemon(func() { c.run(daemon) }, func() {
		c.Close(context.Background(), shell.Hurried)
		c.Sandbox.Close()
	})
	text, _ := c.run("true")
	c.contains(text, "not run")
}

// victimVariable names the project for the process that TestKillingGoppi kills.
const victimVariable = "GOPPI_TEST_VICTIM"

func TestKillingGoppiEndsEverythingAndLeavesNoLitter(t *testing.T) {
	if root := os.Getenv(victimVariable); root != "" {
		c := confineIn(t, root+"/..")
		c.change(func(p *sandbox.Profile) { p.Workspace = []string{root} })
		c.Workspace.SetCwd(root)
		c.ok(daemon + " tail -f /dev/null")
	}
	c := confine(t)
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = c.environment().With(env.Vars{victimVariable: c.root}).List()
	c.must(victim.Start())
	c.awaitDaemon(func() {}, func() {
		c.must(victim.Process.Kill())
		_ = victim.Wait()
	})
	c.equal(c.outside("git status --porcelain --ignored"), "")
}

func TestTheOnlyWayOutIsTheProxy(t *testing.T) {
	c := confine(t)
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "from the host") })
	plain, secure := httptest.NewServer(hello), httptest.NewTLSServer(hello)
	defer plain.Close()
	defer secure.Close()
	const curl = "curl -fsSk --noproxy '' "
	c.blocked(curl+plain.URL, curl+secure.URL)
	c.equal(c.ok(curl+plain.URL+" 2>/dev/null || echo passed"),
		"passed\nThe sandbox refused to connect to "+strings.TrimPrefix(plain.URL, "http://")+" (not an allowed domain).")

	c.change(func(p *sandbox.Profile) { p.AllowedDomains = []string{"127.0.0.1"} })
	c.equal(c.ok(curl+plain.URL), "from the host")
	c.equal(c.ok(curl+secure.URL), "from the host")
	c.ok("! curl -s --noproxy '*' " + plain.URL)
	c.equal(c.ok("tail -n +2 /proc/net/route"), "")
}

func TestHostSocketsAreOutOfReachUnlessAllowed(t *testing.T) {
	for _, name := range []string{"/service.sock", "/home/service.sock", "/project/service.sock"} {
		c := confine(t)
		listener, err := net.Listen("unix", c.base+name)
		c.must(err)
		go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()
		connect := "curl -s --unix-socket " + c.base + name + " http://localhost/"
		c.ok("! " + connect)
		c.change(func(p *sandbox.Profile) { p.AllowUnixSockets = []string{c.base + name} })
		c.contains(c.ok(connect), "404")
		c.change(func(p *sandbox.Profile) { p.AllowUnixSockets, p.AllowAllUnixSockets = nil, true })
		c.contains(c.ok(connect), "404")
		c.must(listener.Close())
	}
}
