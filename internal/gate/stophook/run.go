package stophook

import (
	"context"
	"errors"
	"os"

	"goppi/internal/base/proc"
	"goppi/internal/gate"
)

// Runner returns a function that runs checks as any hook's command runs: unconfined.
func Runner(environ []string) func(context.Context, gate.Job) (gate.Ran, error) {
	return func(ctx context.Context, job gate.Job) (gate.Ran, error) {
		output, err := os.CreateTemp("", "goppi-check-")
		if err != nil {
			return gate.Ran{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, job.Timeout)
		defer cancel()
		cmd := proc.Command(ctx, "bash", "-c", job.Script)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = job.Dir, environ, output, output
		ran := gate.Ran{Output: output.Name()}
		switch err := cmd.Run(); {
		case ctx.Err() != nil:
			ran.Trouble = "it was stopped at its time limit of " + job.Timeout.String()
		case cmd.ProcessState == nil:
			return ran, errors.Join(err, output.Close())
		default:
			ran.ExitCode = new(cmd.ProcessState.ExitCode())
		}
		return ran, output.Close()
	}
}
