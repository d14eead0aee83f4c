package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/base/version"
	"goppi/internal/front/print"
	"goppi/internal/gate"
	"goppi/internal/model/provider"
	"goppi/internal/model/retry"
	"goppi/internal/session"
)

const (
	maxFallbacks = 3
	maxName      = 200
	maxWarnings  = 10
)

// configure settles flags, settings and the environment into what a run needs.
func configure(ctx context.Context, p Process, f *flags) (c session.Config, o print.Options, err error) {
	if err := f.check(); err != nil {
		return c, o, err
	}
	s, err := f.load(ctx, p)
	if err != nil {
		return c, o, err
	}
	if err := s.Err(); err != nil {
		return c, o, err
	}
	warnings := s.Warnings()
	for _, warning := range warnings[:min(len(warnings), maxWarnings)] {
		p.warn(warning)
	}
	if len(warnings) > maxWarnings {
		p.warn(fmt.Sprintf(`and %d more; "goppi doctor" lists them all`, len(warnings)-maxWarnings))
	}
	c = session.Config{
		Setup: s, Continue: f.continueLatest, Resume: f.resume, Fork: f.fork, ID: f.sessionID, Name: strings.TrimSpace(f.name),
		Unsaved:  f.unsaved || s.Vars.On("CLAUDE_CODE_SKIP_PROMPT_HISTORY"),
		MaxTurns: f.maxTurns, MaxBudget: f.maxBudget,
		MustBeThePerson: func(command string) error { return mustBeThePerson(p, command) },
	}
	if f.init || f.initOnly {
		c.SetupTrigger = "init"
	} else if f.maintenance {
		c.SetupTrigger = "maintenance"
	}
	if f.schema != "" {
		c.OutputSchema = codec.Raw(f.schema)
	}
	if tools := splitTools(f.tools); f.tools != nil && !slices.Contains(tools, "default") {
		c.Tools = tools
	}
	var promptErr, addedErr error
	c.SystemPrompt, promptErr = f.textOrFile("system-prompt")
	c.AddedPrompt, addedErr = f.textOrFile("append-system-prompt")
	o = print.Options{
		Format: f.outputFormat, Verbose: f.verbose || s.Verbose, Stdout: p.Stdout, Stderr: p.Stderr,
		StdoutIsTerminal: isTerminal(p.Stdout), Progress: isTerminal(p.Stderr),
	}
	return c, o, errors.Join(promptErr, addedErr, configureModels(&c, f), configureLimits(&c), configureRoom(&c), configureGate(&c, f))
}

// check refuses flags that make no sense, alone or together.
func (f *flags) check() error {
	resuming := f.continueLatest || f.resume != ""
	switch {
	case !slices.Contains(print.Formats(), f.outputFormat):
		return fmt.Errorf("--output-format %q: want one of %s", f.outputFormat, strings.Join(print.Formats(), ", "))
	case f.set.Changed("max-turns") && f.maxTurns < 1:
		return errors.New("--max-turns must be 1 or more")
	case f.set.Changed("max-budget-usd") && !(f.maxBudget > 0):
		return errors.New("--max-budget-usd must be above 0")
	case f.set.Changed("resume") && f.resume == "":
		return errors.New(`--resume needs a session's id or name; "goppi sessions" lists them`)
	case f.continueLatest && f.resume != "":
		return errors.New("--continue and --resume each name a session; use one")
	case f.fork && !resuming:
		return errors.New("--fork-session needs --continue or --resume")
	case f.sessionID != "" && resuming && !f.fork:
		return errors.New("--session-id names a new session, so with --continue or --resume it needs --fork-session")
	case f.set.Changed("goal") && text.Blank(f.goal):
		return errors.New("--goal is empty")
	case len(f.name) > maxName:
		return fmt.Errorf("--name is longer than %d bytes", maxName)
	}
	return nil
}

// textOrFile returns the value of a flag or of its -file twin, or nil.
func (f *flags) textOrFile(name string) (*string, error) {
	direct, file := f.set.Lookup(name), f.set.Lookup(name+"-file")
	switch {
	case direct.Changed && file.Changed:
		return nil, fmt.Errorf("use --%s or --%s, not both", direct.Name, file.Name)
	case direct.Changed:
		return new(text.Clean(direct.Value.String())), nil
	case file.Changed:
		content, err := text.ReadFile(file.Value.String(), maxInput)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", file.Name, err)
		}
		return new(strings.ReplaceAll(content, "\r\n", "\n")), nil
	}
	return nil, nil
}

func configureModels(c *session.Config, f *flags) (err error) {
	s := c.Setup
	c.Model, c.DefaultIsClaudes = f.model, s.Goppi.Model == "" && s.Vars["ANTHROPIC_MODEL"] == "" && s.Model != ""
	c.DefaultModel = cmp.Or(s.Goppi.Model, s.Vars["ANTHROPIC_MODEL"], s.Model, s.Vars["ANTHROPIC_DEFAULT_MODEL"])
	if c.Fallbacks = s.FallbackModel; f.fallbacks != nil {
		c.Fallbacks = splitTools(f.fallbacks)
	}
	if len(c.Fallbacks) > maxFallbacks {
		return fmt.Errorf("%d fallback models are named; the limit is %d", len(c.Fallbacks), maxFallbacks)
	}
	c.Resolver = provider.NewResolver(s.Vars, s.Goppi.Catalogue, "goppi/"+version.Number)
	if s.APIKeyHelper != "" {
		if err := c.Resolver.UseKeyHelper(s.APIKeyHelper, s.Options.Settings.ConfigRoot()); err != nil {
			return err
		}
	}
	c.Request, err = retry.Options{
		Effort: cmp.Or(f.effort, s.EffortLevel), NoThinking: s.Thinking != nil && !*s.Thinking, CacheTTL: s.PromptCacheTTL,
	}.WithEnv(s.Vars)
	return err
}

func configureLimits(c *session.Config) error {
	s, vars := c.Setup, c.Setup.Vars
	const leastOutput, mostOutput = 4000, 150000
	c.OutputLimit = s.OutputMaxChars
	err := vars.Count("BASH_MAX_OUTPUT_LENGTH", &c.OutputLimit)
	if c.OutputLimit != 0 {
		c.OutputLimit = min(max(c.OutputLimit, leastOutput), mostOutput)
	}
	if c.MaxTurns == 0 {
		err = errors.Join(err, vars.Count("CLAUDE_CODE_MAX_TURNS", &c.MaxTurns))
	}
	return err
}

func configureRoom(c *session.Config) error {
	s, room := c.Setup, &c.Room
	room.On = (s.AutoCompact == nil || *s.AutoCompact) && !s.Vars.On("DISABLE_AUTO_COMPACT")
	room.Percent, room.Window = cmp.Or(s.Goppi.ResetAt, session.UsualResetPercent), s.AutoCompactWindow
	room.Summarise, room.Forbidden = s.Goppi.LastResort == "summary", s.Vars.On("DISABLE_COMPACT")
	lower := 0
	err := errors.Join(s.Vars.Count("CLAUDE_CODE_AUTO_COMPACT_WINDOW", &room.Window), s.Vars.Count("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", &lower))
	const leastWindow = 4000
	switch {
	case room.Percent < session.LeastResetPercent || room.Percent > session.MostResetPercent:
		return fmt.Errorf("goppi.resetAt is %d: want a percentage from %d to %d", room.Percent, session.LeastResetPercent, session.MostResetPercent)
	case !slices.Contains([]string{"", "reset", "summary"}, s.Goppi.LastResort):
		return fmt.Errorf("goppi.lastResort is %q: want reset or summary", s.Goppi.LastResort)
	case room.Window != 0 && room.Window < leastWindow:
		return fmt.Errorf("autoCompactWindow (or CLAUDE_CODE_AUTO_COMPACT_WINDOW) is %d: want %d tokens or more", room.Window, leastWindow)
	case lower > 0:
		room.Percent = min(room.Percent, lower)
	}
	return err
}

func configureGate(c *session.Config, f *flags) (err error) {
	s, g := c.Setup, &c.Gating
	g.On, g.Goal = s.Goppi.Gate != nil && *s.Goppi.Gate, strings.TrimSpace(text.Clean(f.goal))
	g.Checks, g.NoWorse = f.checks, f.noWorse
	_, err = gate.UsersChecks(s, f.checks, f.noWorse)
	return err
}
