// Package e2e tests goppi as its users meet it: the built binary, a scripted
// model server, real files and a real shell.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	_ "goppi/internal/front/cli" // so that a change to goppi voids cached test results
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "goppi-e2e")
	if err == nil {
		binary = filepath.Join(dir, "goppi")
		err = build()
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// build gives goppi the race detector whenever the tests have it.
func build() error {
	// Managed settings come from each test's own home folder, and not from this machine.
	args := []string{"build", "-o", binary, "-ldflags=-X goppi/internal/config/settings.managedFolder=~/managed"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "goppi/cmd/goppi")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building goppi: %w\n%s", err, out)
	}
	return nil
}
