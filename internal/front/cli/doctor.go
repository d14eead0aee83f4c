package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"goppi/internal/base/git"
	"goppi/internal/base/text"
	"goppi/internal/base/version"
	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/guard/permission"
	"goppi/internal/guard/sandbox"
	"goppi/internal/session"
	"goppi/internal/tool/shell"
)

func doctorCommand(p Process) *cobra.Command {
	var sources sourceFlags
	var model string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what is loaded from where, and what can never take effect",
		Long:  "Show what is loaded from where, and what can never take effect.\nIt runs nothing from the project, and exits with 1 if the settings would keep a session from starting.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			setup, err := sources.load(cmd.Context(), p)
			if err != nil {
				return err
			}
			d := doctor{Setup: setup}
			d.examine(cmd.Context(), model)
			if _, err := fmt.Fprint(p.Stdout, text.Printable(d.report.String())); err != nil || !d.failed {
				return err
			}
			return exitCode(1)
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "look at this `model`")
	sources.declare(cmd.Flags())
	return cmd
}

type doctor struct {
	*guard.Setup
	report strings.Builder
	failed bool
}

func (d *doctor) section(title string) { fmt.Fprintf(&d.report, "\n%s\n", title) }

func (d *doctor) line(format string, args ...any) {
	fmt.Fprintf(&d.report, "  %s\n", strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n    "))
}

func (d *doctor) problem(where, what string, gravity settings.Gravity) {
	d.Problems = append(d.Problems, settings.Problem{Where: where, What: what, Gravity: gravity})
}

func (d *doctor) examine(ctx context.Context, model string) {
	o := d.Options.Settings
	fmt.Fprintf(&d.report, "goppi %s in %s\n", version.Number, o.Root)
	d.section("Settings, the weakest first")
	for _, l := range d.Layers {
		if l.Found {
			d.line("%-8s %s", l.Scope, l.Name)
		} else {
			d.line("%-8s %s (none)", l.Scope, l.Name)
		}
	}
	d.checkRepositoryRoot()
	d.section("Trust")
	if by := o.TrustedBy(); by != "" {
		d.line("trusted, by %s", by)
	} else if d.line("not trusted"); len(d.NeedsTrust) > 0 {
		d.line("held back: %s", strings.Join(d.NeedsTrust, "\nand "))
		d.problem("trust", `-p stops here until you run "goppi trust", or pass --trust or --setting-sources user`, settings.Fatal)
	}
	d.model(ctx, model)
	d.instructions()
	d.permissions()
	d.section("Hooks")
	for _, h := range d.HookSet.Handlers {
		d.line("%s on %s, from %s", h, cmp.Or(h.Matcher.Text, "*"), h.Source)
		if err := h.Startable(o.ConfigRoot(), d.Vars); err != nil {
			d.problem(h.Source, fmt.Sprintf("the %s cannot start: %v", h, err), settings.Warning)
		}
	}
	if len(d.HookSet.Handlers) == 0 {
		d.line("none")
	}
	d.commands()
	d.problems()
}

// checkRepositoryRoot looks for a team's settings that a start in a subfolder goes without.
func (d *doctor) checkRepositoryRoot() {
	o := d.Options.Settings
	repo, ok := git.Find(o.Root)
	if !ok || repo.Root == o.Root || !o.Reads(settings.Project) {
		return
	}
	file := filepath.Join(repo.Root, ".claude", "settings.json")
	if _, err := os.Stat(file); err == nil && !d.Any(func(l *settings.Layer) bool { return l.Path == file }) {
		d.problem(file, "its rules and hooks are not loaded, since goppi was started in a subfolder", settings.Warning)
	}
}

func (d *doctor) model(ctx context.Context, name string) {
	d.section("Model")
	config := session.Config{Setup: d.Setup}
	if err := configureModels(&config, &flags{model: name}); err != nil {
		d.problem("model", err.Error(), settings.Fatal)
		return
	}
	target, err := config.Resolver.Resolve(ctx, cmp.Or(config.Model, config.DefaultModel))
	if err != nil {
		d.line("%v", err)
		return
	}
	d.line("%s, at %s", target.Name, target.Address())
	source := cmp.Or(target.KeySource, "none")
	for _, l := range d.Layers {
		if _, sets := l.Env[source]; sets || source == "apiKeyHelper" && l.APIKeyHelper != "" {
			defer d.line("which is set in %s", l.Name)
		}
	}
	d.line("credential: %s", source)
}

func (d *doctor) instructions() {
	d.section("Instructions")
	set := d.Instructions()
	for _, f := range set.Files() {
		d.line("%-8s %s", strings.ToLower(f.Scope), f.Path)
	}
	if len(set.Files()) == 0 {
		d.line("none")
	}
	for _, p := range set.Problems() {
		d.problem(p.Path, p.What, settings.Warning)
	}
}

func (d *doctor) permissions() {
	d.section("Permissions")
	d.line("mode: %s", d.Policy.Mode.Title())
	d.line("working folders: %s", strings.Join(d.Policy.Dirs, ", "))
	for _, rule := range d.Policy.Rules {
		d.line("%-5s %s, from %s", rule.Verdict, rule.Text, rule.Source.Name)
		d.checkRule(rule)
	}
}

func (d *doctor) checkRule(rule *permission.Rule) {
	remark := func(format string, args ...any) {
		d.problem(rule.Source.Name, fmt.Sprintf("the %s rule %s ", rule.Verdict, rule.Text)+fmt.Sprintf(format, args...), settings.Remark)
	}
	if d.Policy.Suspends(rule) {
		remark("is suspended in auto mode, since it lets any code run")
	}
	if why := d.Policy.Futile(rule); why != "" {
		remark("never takes effect: %s", why)
	}
	for _, other := range d.Policy.Rules {
		if other.Shadows(rule) {
			remark("never takes effect: %s outranks it", other)
			return
		}
	}
}

func (d *doctor) commands() {
	d.section("Commands")
	if program, err := shell.Program(d.Vars); err != nil {
		d.problem("shell", err.Error(), settings.Warning)
	} else {
		d.line("shell: %s", program)
	}
	wanted, required := d.WantsSandbox()
	// The process's own variables, since those of a project could name its own bwrap.
	switch err := sandbox.Available(d.Options.Env); {
	case err != nil && required:
		d.problem("sandbox", err.Error(), settings.Fatal)
	case err != nil:
		d.line("sandbox: not available: %v", err)
	case wanted:
		d.line("sandbox: on")
	default:
		d.line("sandbox: available, and off")
	}
}

func (d *doctor) problems() {
	d.section("Problems")
	for gravity := settings.Fatal; gravity >= settings.Remark; gravity-- {
		for _, p := range d.Problems {
			if p.Gravity == gravity {
				d.line("%s: %s", [...]string{"note", "warning", "error"}[gravity], p)
				d.failed = d.failed || gravity == settings.Fatal
			}
		}
	}
	if len(d.Problems) == 0 {
		d.line("none")
	}
}
