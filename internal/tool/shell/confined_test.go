//go:build installed && linux

package shell_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"goppi/internal/guard/sandbox"
	"goppi/internal/tool/shell"
)

// TestMain runs the tests a second time as an ordinary user if it is root:
// bubblewrap treats the two differently.
func TestMain(m *testing.M) {
	sandbox.ServeIfChild()
	code := m.Run()
	if code == 0 && os.Getuid() == 0 && os.Getenv(victimVariable) == "" {
		if err := runAsNobody(); err != nil {
			fmt.Println("as an ordinary user:", err)
			code = 1
		}
	}
	os.Exit(code)
}

func runAsNobody() error {
	dir, err := os.MkdirTemp("", "goppi-test-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	self := filepath.Join(dir, "test")
	if out, err := exec.Command("sh", "-ec", `cp "$0" "$1/test"; chmod -R a+rx "$1"`, os.Args[0], dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	const nobody = 65534
	cmd := exec.Command(self, "-test.timeout=5m", "-test.run="+flag.Lookup("test.run").Value.String())
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH")}, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd.Run()
}

// A confined fixture runs its commands in a real sandbox.
type confined struct {
	*fixture
	profileLock sync.Mutex
	profile     sandbox.Profile
}

// confine makes its folders under /tmp, which the sandbox replaces: the harder case.
func confine(t *testing.T) *confined { return confineIn(t, "/tmp") }

func confineIn(t *testing.T, parent string) *confined {
	c := &confined{fixture: newFixture(t, parent)}
	c.profile.Workspace = []string{c.root}
	c.outside("git init -q; git add -A; git commit -qm first")
	c.Sandbox = c.newSandbox()
	return c
}

func (c *confined) newSandbox() *sandbox.Sandbox {
	s := sandbox.New(sandbox.Config{Env: c.environment().With(map[string]string{"TMPDIR": c.base}), CacheDir: c.base + "/cache", Profile: func() sandbox.Profile {
		c.profileLock.Lock()
		defer c.profileLock.Unlock()
		return c.profile
	}})
	c.Cleanup(func() {
		c.Close(context.Background(), shell.Hurried)
		s.Close()
	})
	return s
}

func (c *confined) change(edit func(*sandbox.Profile)) {
	c.profileLock.Lock()
	defer c.profileLock.Unlock()
	edit(&c.profile)
}

// blocked runs commands that must fail, each with the way out in its result.
func (c *confined) blocked(commands ...string) {
	c.Helper()
	for _, command := range commands {
		text, failed := c.run(command)
		if !failed {
			c.Errorf("%s was not blocked:\n%s", command, text)
		}
		c.contains(text, "dangerouslyDisableSandbox")
	}
}

func (c *confined) missing(paths ...string) {
	c.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			c.Errorf("%s exists", path)
		}
	}
}
