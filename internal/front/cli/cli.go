// Package cli is the command line: it turns flags, settings and the environment
// into a session, and hands that to a front end.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"goppi/internal/base/env"
	"goppi/internal/base/text"
	"goppi/internal/base/version"
	"goppi/internal/front/print"
	"goppi/internal/model"
	"goppi/internal/session"
)

// A Process is what the program was started with.
type Process struct {
	Args                  []string
	Env                   env.Vars
	Stdin, Stdout, Stderr *os.File
}

func (p Process) warn(message string) {
	_, _ = fmt.Fprintln(p.Stderr, "goppi:", text.Printable(message)) // there is nowhere else to say it
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// An exitCode is a failure that has been reported already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs goppi and returns its exit code.
func Main(p Process) int {
	var f flags
	root := &cobra.Command{
		Use:   "goppi -p [flags] [prompt]",
		Short: "A coding agent that can be trusted with long work",
		Example: `  goppi -p "Fix the failing test" --permission-mode acceptEdits --allowedTools Bash
  git diff | goppi -p "Review this"
  goppi -p "Now update the docs" --continue`,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), p, &f, args) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	f.declare(root.Flags())
	// With -p, a word such as "sessions" is a prompt.
	if !slices.Contains(p.Args, "-p") && !slices.Contains(p.Args, "--print") {
		root.AddCommand(sessionsCommand(p), checklistCommand(p), doctorCommand(p), gateCommand(p), statsCommand(p), trustCommand(p), permissionsCommand(p))
	} else {
		root.CompletionOptions.DisableDefaultCmd = true
	}
	root.SetGlobalNormalizationFunc(normalize)
	root.SetArgs(spread(root.Flags(), p.Args))
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)

	err := root.ExecuteContext(context.Background())
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		p.warn(err.Error())
		return 1
	}
	return 0
}

func run(ctx context.Context, p Process, f *flags, args []string) error {
	// Not cobra's own flag: its template makes the linker keep every method of every type.
	if f.version {
		_, err := fmt.Fprintln(p.Stdout, version.Number, "(goppi)")
		return err
	}
	if !f.print && !f.initOnly && isTerminal(p.Stdin) && isTerminal(p.Stdout) {
		return errors.New(`goppi has no interactive mode; give it a task with -p, as in: goppi -p "explain this project"`)
	}
	config, options, err := configure(ctx, p, f)
	if err != nil {
		return err
	}
	prompt, noPrompt := model.Content{}, error(nil)
	if !f.initOnly {
		if prompt, err = readPrompt(p, args); err != nil {
			return err
		}
		if len(prompt) == 0 && f.goal != "" {
			prompt = model.Content{model.Text(config.Gating.Goal)}
		}
		noPrompt = missingPrompt(f, prompt)
	}
	if noPrompt != nil && f.resume == "" && !f.continueLatest {
		return noPrompt
	}

	// From here on there may be commands to end and a journal to close.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed stdout becomes an error to handle
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		signal.Stop(signals) // a second one kills
		if number == syscall.SIGINT {
			cancel(print.ErrInterrupt)
		} else {
			cancel(exitCode(128 + number))
		}
	}()

	s, err := session.Open(ctx, config)
	if err != nil {
		return err
	}
	if noPrompt != nil && !s.HasDeferred() {
		return errors.Join(noPrompt, s.Close(ctx))
	}
	code, err := print.Run(ctx, s, prompt, options)
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
