package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/agent/window"
	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/config/settings"
	"goppi/internal/gate"
	"goppi/internal/gate/judge"
	"goppi/internal/gate/stophook"
	"goppi/internal/guard"
	"goppi/internal/guard/hook"
	"goppi/internal/session"
)

const gateHookCommand = "goppi gate"

func gateCommand(p Process) *cobra.Command {
	var checks checkFlags
	var install bool
	cmd := &cobra.Command{
		Use:     "gate",
		Short:   "Be Claude Code's Stop hook: run the checks, and send unfinished work back",
		Example: `  goppi gate --init --check "go test ./..."`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if dir := p.Env["CLAUDE_PROJECT_DIR"]; dir != "" && !install {
				if err := os.Chdir(dir); err != nil {
					return err
				}
			}
			s, err := (&sourceFlags{set: cmd.Flags()}).load(cmd.Context(), p)
			if err != nil {
				return err
			}
			all, err := gate.UsersChecks(s, checks.checks, checks.noWorse)
			switch {
			case err != nil:
				return err
			case install:
				return installGate(p, s, checks, len(all))
			}
			return runGate(cmd.Context(), p, s, all)
		},
	}
	cmd.Flags().BoolVar(&install, "init", false, "add the hook, with these checks, to .claude/settings.json")
	checks.declare(cmd.Flags())
	return cmd
}

func installGate(p Process, s *guard.Setup, f checkFlags, checks int) error {
	if err := mustBeThePerson(p, "goppi gate --init"); err != nil {
		return err
	}
	o := s.Options.Settings
	if existing, _ := os.ReadFile(o.ProjectFile()); strings.Contains(string(existing), `"`+gateHookCommand) { // Save reports one that cannot be read
		return fmt.Errorf("%s has the hook already; change its checks there", o.ProjectFile())
	}
	stop := gateHookCommand
	for i, check := range slices.Concat(f.checks, f.noWorse) {
		quoted, err := syntax.Quote(check, syntax.LangBash)
		if err != nil {
			return err
		}
		stop += map[bool]string{true: " --check ", false: " --check-no-worse "}[i < len(f.checks)] + quoted
	}
	const longest = 3600 // seconds
	for _, h := range [][2]string{{hook.UserPromptSubmit, gateHookCommand}, {hook.Stop, stop}} {
		group := fmt.Sprintf(`{"hooks": [{"type": "command", "command": %s, "timeout": %d}]}`, codec.Encode(h[1]), longest)
		if err := o.Save(o.ProjectFile(), settings.Change{Key: []string{"hooks", h[0]}, Append: codec.Raw(group)}); err != nil {
			return err
		}
	}
	if checks == 0 {
		p.warn("there are no checks yet, so no work can be verified; list them in goppi.checks")
	}
	_, err := fmt.Fprintln(p.Stdout, text.Printable("Added the gate to "+o.ProjectFile()+". goppi must be on Claude Code's PATH."))
	return err
}

func runGate(ctx context.Context, p Process, s *guard.Setup, checks []gate.Check) error {
	var in stophook.Input
	if !isTerminal(p.Stdin) {
		input, err := text.Read(p.Stdin, maxInput)
		if err == nil && !text.Blank(input) {
			err = codec.Explain(codec.Decode([]byte(input), &in))
		}
		if err != nil {
			return fmt.Errorf("the hook's input: %w", err)
		}
	}
	host := gate.NewHost(s, p.Env.List())
	host.Run = stophook.Runner(p.Env.List())
	host.Judge = func(ctx context.Context, c judge.Case) (judge.Verdict, error) {
		config := session.Config{Setup: s}
		if err := configureModels(&config, &flags{}); err != nil {
			return judge.Verdict{}, err
		}
		answer, err := session.AskOnce(ctx, config, s.Goppi.JudgeModel, c.Request(gate.JudgeTokens*window.BytesPerToken, false))
		if errors.Is(err, session.ErrNoModel) {
			return judge.Verdict{}, gate.ErrNoJudge
		} else if err != nil {
			return judge.Verdict{}, err
		}
		return judge.Parse(answer)
	}
	out, err := stophook.Handle(ctx, in, host, checks, stophook.Store(s.Options.Settings.Folders.Data))
	if err != nil {
		return err
	}
	for _, warning := range s.Warnings() {
		if in.Event == hook.Stop && strings.Contains(warning, "goppi.checks") {
			out.Message = strings.TrimSpace(out.Message + "\n" + warning)
		}
	}
	_, err = fmt.Fprintf(p.Stdout, "%s\n", codec.Encode(out))
	return err
}
