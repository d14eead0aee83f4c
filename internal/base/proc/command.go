package proc

import (
	"context"
	"os/exec"
	"time"
)

// Command is exec.CommandContext for a program of the user's. It has no
// terminal, its whole family ends with ctx, and what it leaves running with its
// pipes is not waited for.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = 50 * time.Millisecond
	cmd.Cancel = func() error {
		FamilyOf(cmd.Process.Pid).End(20 * time.Millisecond)
		return nil
	}
	Detach(cmd)
	return cmd
}
