package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
	"goppi/internal/guard/sandbox"
)

func permissionsCommand(p Process) *cobra.Command {
	var sources sourceFlags
	explain := &cobra.Command{
		Use:     "explain CALL",
		Short:   "Show what would happen to a call, and the rule behind it",
		Example: "  goppi permissions explain 'Bash(git -C x push)'\n  goppi permissions explain 'Read(.env)'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			setup, err := sources.load(cmd.Context(), p)
			if err != nil {
				return err
			}
			return explainCall(p, setup, args[0])
		},
	}
	sources.declare(explain.Flags())
	cmd := &cobra.Command{Use: "permissions", Short: "Explain a decision, or save a rule", Args: cobra.NoArgs}
	cmd.AddCommand(explain, ruleCommand(p, "add", "Save a rule"), ruleCommand(p, "remove", "Remove a saved rule"))
	return cmd
}

func explainCall(p Process, s *guard.Setup, written string) error {
	call, err := parseCall(s, written)
	if err != nil {
		return err
	}
	for _, warning := range s.Warnings() {
		p.warn(warning)
	}
	if err := s.Err(); err != nil {
		p.warn(err.Error())
	}
	d := s.Policy.Decide(call)
	verdict, then := d.Verdict.String(), ""
	switch {
	case s.Policy.Hides(call.Tool):
		then = "The model is not offered " + call.Tool + " at all."
	case d.Verdict != permission.Ask:
	case !d.Firm && s.Classifies():
		verdict, then = "classify", "The classifier decides."
	case s.Policy.Mode == permission.DontAsk:
		verdict, then = "deny", "Nothing is asked in this mode, so it is denied."
	default:
		then = "With -p, it is denied unless a PermissionRequest hook approves."
	}
	lines := []string{verdict + ": " + d.Reason, then, "Mode: " + s.Policy.Mode.Title()}
	if call.Sandboxed {
		lines = append(lines, "It would run in the sandbox.")
	}
	for _, h := range s.HookSet.Handlers {
		if h.Event == hook.PreToolUse && h.Matcher.Matches(call.Tool) {
			lines = append(lines, fmt.Sprintf("The %s comes first, and was not run for this.", h))
		}
	}
	_, err = fmt.Fprintln(p.Stdout, text.Printable(strings.ReplaceAll(strings.Join(lines, "\n"), "\n\n", "\n")))
	return err
}

// parseCall reads a call that is written like a rule.
func parseCall(s *guard.Setup, written string) (permission.Call, error) {
	name, argument, scoped := strings.Cut(strings.TrimSpace(written), "(")
	argument, closed := strings.CutSuffix(argument, ")")
	tool, known := permission.KnownTool(permission.CurrentName(name))
	if scoped != closed || !known && !strings.HasPrefix(name, "mcp__") {
		return permission.Call{}, fmt.Errorf("%q is not a call; write one as Bash(command), Read(path) or Edit(path)", written)
	}
	o := s.Options.Settings
	call, paths := permission.Call{Tool: tool, Input: codec.Raw("{}")}, []string{o.Folders.Abs(argument, o.Root)}
	switch tool {
	case "Bash":
		call.Effects = s.Inspect(argument, o.Root, false, func() error { return sandbox.Available(s.Vars) })
	case "Read", "Grep", "Glob":
		call.Reads, call.ReadOnly = paths, true
	case "Edit", "Write":
		call.Writes = paths
	case "TaskStop", "ToolSearch":
		return call, nil
	default:
		return call, fmt.Errorf("goppi has no tool named %s", tool)
	}
	if text.Blank(argument) {
		return call, fmt.Errorf("give %s a command or a path, in parentheses", tool)
	}
	return call, nil
}

func ruleCommand(p Process, verb, short string) *cobra.Command {
	var scope string
	cmd := &cobra.Command{
		Use:     verb + " allow|ask|deny RULE",
		Short:   short,
		Example: "  goppi permissions " + verb + " allow 'Bash(go test *)'",
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return changeRule(p, verb, args[0], args[1], scope) },
	}
	cmd.Flags().StringVarP(&scope, "scope", "s", "local", "which `file`: local, project or user")
	return cmd
}

func changeRule(p Process, verb, list, rule, scope string) error {
	o, err := locate(p)
	if err = cmp.Or(mustBeThePerson(p, "goppi permissions "+verb), err); err != nil {
		return err
	}
	file := map[string]string{"local": o.LocalFile(), "project": o.ProjectFile(), "user": o.UserFile()}[scope]
	if file == "" {
		return errors.New("--scope: want local, project or user")
	}
	whole := o
	whole.Trust = true // only to see all that the file has
	change, report := settings.Change{Key: []string{"permissions", list}, Add: []string{rule}}, "Saved in"
	if verb == "add" {
		_, err = guard.CheckRule(rule, list)
	} else if change.Add, change.Remove, report = nil, change.Add, "Removed from"; !hasRule(whole, file, list, rule) {
		err = fmt.Errorf("%s has no %s rule %s", file, list, rule)
	}
	if err != nil {
		return err
	}
	if err := o.Save(file, change); err != nil {
		return err
	}
	if verb == "add" && !hasRule(o, file, list, rule) && !o.Trusted() {
		p.warn(`the rule does not count until this folder is trusted: run "goppi trust", or save it with --scope user`)
	}
	_, err = fmt.Fprintln(p.Stdout, report, text.Printable(file))
	return err
}

func hasRule(o settings.Options, file, list, rule string) bool {
	return settings.Load(o).Any(func(l *settings.Layer) bool {
		lists := map[string][]string{"allow": l.Permissions.Allow, "ask": l.Permissions.Ask, "deny": l.Permissions.Deny}
		return l.Path == file && slices.Contains(lists[list], rule)
	})
}
