package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"goppi/internal/guard/sandbox"
)

// enterSandbox returns the cell for one command, which must leave it again.
func (s *Shell) enterSandbox(ctx context.Context) (*sandbox.Cell, error) {
	if s.Sandbox == nil {
		return nil, errors.New("not run: the command must run in a sandbox, and there is none")
	}
	// The folder holds the snapshot and the output of tasks. If it cannot be
	// made, there are none.
	_ = os.MkdirAll(s.Outputs.Dir, 0o700)
	cell, err := s.Sandbox.Enter(ctx, s.Outputs.Dir, s.EnvFile)
	if err != nil {
		return nil, fmt.Errorf("not run: the sandbox cannot start: %w", err)
	}
	return cell, nil
}

// unset returns a command that takes back variables which EnvFile may have set.
func unset(names []string) string {
	var command strings.Builder
	for _, name := range names {
		command.WriteString("builtin unset -v -- " + quote(name) + " 2>/dev/null; ")
	}
	return command.String()
}

// sandboxNews returns what the model should know of the sandbox, once p is done.
func (p *process) sandboxNews(failed bool) string {
	if p.cell == nil {
		return ""
	}
	return p.cell.News(failed, p.output.String)
}
