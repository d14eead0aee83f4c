package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"goppi/internal/base/proc"
	"goppi/internal/base/text"
	"goppi/internal/config/settings"
)

// mustBeThePerson guards the commands that speak for the person.
func mustBeThePerson(p Process, command string) error {
	const marker = "CLAUDECODE" // which goppi and Claude Code both give their commands
	if p.Env[marker] != "" || proc.Descends("goppi", marker) {
		return errors.New(command + " speaks for you, so it does not run from an agent's shell; run it in a terminal of your own")
	}
	return nil
}

func trustCommand(p Process) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project's settings run hooks, set variables and allow calls",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return trust(p, !revoke) },
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return cmd
}

func trust(p Process, trusted bool) error {
	if err := mustBeThePerson(p, "goppi trust"); err != nil {
		return err
	}
	o, err := locate(p)
	if err != nil {
		return err
	}
	waiting := settings.Load(o).NeedsTrust
	if err := o.SetTrust(trusted); err != nil {
		return err
	}
	report := "Trusted " + o.TrustedFolder() + "\n"
	for _, what := range waiting {
		report += "  now in force: " + what + "\n"
	}
	if !trusted {
		if by := o.TrustedBy(); by != "" {
			return fmt.Errorf("%s is still trusted, by an entry in %s", o.TrustedFolder(), by)
		}
		report = "No longer trusted: " + o.TrustedFolder() + "\n"
	}
	_, err = fmt.Fprint(p.Stdout, text.Printable(report))
	return err
}
