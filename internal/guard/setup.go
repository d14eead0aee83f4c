// Package guard puts the layers that stand between a tool call and its running
// together: settings, rules, hooks, the classifier and the sandbox. The layers
// themselves are in the packages below it.
package guard

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"goppi/internal/base/env"
	"goppi/internal/config/settings"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
)

// Options are the user's choices on the command line.
type Options struct {
	Settings             settings.Options
	Env                  env.Vars
	Mode                 permission.Mode // "" for that of the settings
	Allow, Deny, AddDirs []string
}

// A Setup is all that follows from the settings at one moment. Making one runs
// nothing from the project.
type Setup struct {
	*settings.Loaded
	Options Options
	Vars    env.Vars // the environment, with that of the settings
	Policy  *permission.Policy
	HookSet hook.Set

	grants grants
}

// grants are the rights that a session was given as it went. They are never
// stored, so neither a resume nor a fork has them.
type grants struct {
	mode           permission.Mode
	rules          []*permission.Rule
	dirs, readable []string
	memory         string
}

// Load reads the settings. It does not fail: see Err and Problems.
func Load(o Options) *Setup { return build(o, settings.Load(o.Settings), grants{mode: o.Mode}) }

func build(o Options, loaded *settings.Loaded, g grants) *Setup {
	s := &Setup{Loaded: loaded, Options: o, Vars: o.Env.With(nil), grants: g}
	for name, value := range s.Env {
		s.Vars[name] = string(value)
	}
	s.chooseMode()
	s.Policy = &permission.Policy{
		Mode: s.grants.mode, Home: o.Settings.Folders.Home, Rules: append(s.rules(), g.rules...),
		Dirs: append(s.dirs(), g.dirs...), Readable: g.readable, Memory: g.memory, Protected: s.protected(),
		BlockOutsideReads:  s.Any(func(l *settings.Layer) bool { return l.Permissions.BlockOutsideReads }),
		BlockOutsideWrites: s.Any(func(l *settings.Layer) bool { return l.Permissions.BlockOutsideWrites }),
		TrustSandbox:       !isFalse(s.Sandbox.AutoAllow),
		JudgeAllCommands:   s.AutoMode != nil && s.AutoMode.ClassifyAllShell,
	}
	s.loadHooks()
	return s
}

func isFalse(b *bool) bool { return b != nil && !*b }

func isTrue(b *bool) bool { return b != nil && *b }

func (s *Setup) report(where string, gravity settings.Gravity, format string, args ...any) {
	s.Problems = append(s.Problems, settings.Problem{Where: where, What: fmt.Sprintf(format, args...), Gravity: gravity})
}

// Err returns the reasons why no session may run with these settings.
func (s *Setup) Err() error {
	var errs []error
	for _, p := range s.Problems {
		if p.Gravity == settings.Fatal {
			errs = append(errs, errors.New(p.String()))
		}
	}
	if len(s.NeedsTrust) > 0 {
		errs = append(errs, fmt.Errorf(`this folder is not trusted, and its settings could run code or redirect your key (%s).
To use them, run "goppi trust", or pass --trust for one run. To ignore them, pass --setting-sources user`, strings.Join(s.NeedsTrust, "; ")))
	}
	return errors.Join(errs...)
}

// Warnings returns the problems that every run should mention.
func (s *Setup) Warnings() (warnings []string) {
	for _, p := range s.Problems {
		if p.Gravity == settings.Warning {
			warnings = append(warnings, p.String())
		}
	}
	return warnings
}

// forbids names the layer that has turned a mode off, or is empty.
func (s *Setup) forbids(mode permission.Mode) string {
	for _, l := range s.Layers {
		if mode == permission.Bypass && l.Permissions.DisableBypass == "disable" ||
			mode == permission.Auto && (l.DisableAutoMode == "disable" || l.Permissions.DisableAutoMode == "disable") {
			return l.Name
		}
	}
	return ""
}

func (s *Setup) chooseMode() {
	usual, _ := permission.ParseMode(s.Permissions.DefaultMode) // the settings have checked it
	s.grants.mode = cmp.Or(s.grants.mode, usual)
	if by := s.forbids(s.grants.mode); by != "" {
		s.report(by, settings.Warning, "%s mode is turned off, so the mode is default", s.grants.mode)
		s.grants.mode = permission.Default
	}
}

// Classifies reports whether the classifier stands in for prompts.
func (s *Setup) Classifies() bool {
	setUp := s.AutoMode != nil || isTrue(s.AutoDuringPlan) || s.Permissions.DefaultMode == string(permission.Auto)
	return s.Policy.Mode == permission.Auto || s.Policy.Mode == permission.Plan && setUp && s.forbids(permission.Auto) == "" &&
		!s.Any(func(l *settings.Layer) bool { return isFalse(l.AutoDuringPlan) })
}

func (s *Setup) rules() (rules []*permission.Rule) {
	add := func(texts []string, verdict permission.Verdict, source permission.Source, managed bool) {
		// The lock keeps others from allowing. They may still restrict themselves.
		if s.ManagedRulesOnly && !managed && verdict == permission.Allow && len(texts) > 0 {
			s.report(source.Name, settings.Warning, "allow rules are ignored: only managed settings may have them")
			return
		}
		for _, text := range texts {
			rule, err := permission.ParseRule(text, verdict, source)
			if rule != nil {
				rules = append(rules, rule)
			}
			if rule != nil && rule.LooksAbsolute() {
				s.report(source.Name, settings.Warning, "in the %s rule %s, one leading slash does not mean the root; write two%s", verdict, text,
					map[bool]string{true: " (until then, goppi guards both places)"}[verdict != permission.Allow])
			}
			if err != nil {
				s.report(source.Name, gravityOf(err, verdict), "the %s rule %s: %v", verdict, text, err)
			}
		}
	}
	for _, l := range s.Layers {
		source, managed := permission.Source{Name: l.Name, Anchor: l.Anchor}, l.Scope == settings.Managed
		add(l.Permissions.Deny, permission.Deny, source, managed)
		add(l.Permissions.Ask, permission.Ask, source, managed)
		add(l.Permissions.Allow, permission.Allow, source, managed)
	}
	add(s.Options.Deny, permission.Deny, permission.Source{Name: "--disallowedTools"}, false)
	add(s.Options.Allow, permission.Allow, permission.Source{Name: "--allowedTools"}, false)
	return rules
}

func gravityOf(problem error, verdict permission.Verdict) settings.Gravity {
	switch {
	case errors.Is(problem, permission.ErrRetired):
		return settings.Remark
	case errors.Is(problem, permission.ErrMalformed) && verdict != permission.Allow:
		return settings.Fatal
	}
	return settings.Warning
}

func (s *Setup) dirs() []string {
	o := s.Options.Settings
	dirs := []string{o.Root}
	add := func(where string, gravity settings.Gravity, list []string) {
		for _, dir := range list {
			resolved := permission.Resolve(o.Folders.Abs(dir, o.Root))
			if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
				s.report(where, gravity, "%q is not a folder", dir)
			} else if !slices.Contains(dirs, resolved) {
				dirs = append(dirs, resolved)
			}
		}
	}
	add("--add-dir", settings.Fatal, s.Options.AddDirs)
	for _, l := range s.Layers {
		add(l.Name, settings.Warning, l.Permissions.AdditionalDirectories)
	}
	return dirs
}

// protected returns goppi's own folders, and wherever its settings really are.
func (s *Setup) protected() []string {
	f := s.Options.Settings.Folders
	paths := []string{f.Config, f.Data, f.Claude, f.ClaudeState, f.Managed}
	for _, l := range s.Layers {
		if l.Found && l.Path != "" {
			paths = append(paths, l.Path)
		}
	}
	for i, path := range paths {
		paths[i] = cmp.Or(permission.Resolve(path), path)
	}
	return paths
}

func (s *Setup) loadHooks() {
	s.HookSet = hook.Set{URLs: s.HookURLs, EnvVars: s.HookEnvVars}
	silenced := s.Any(func(l *settings.Layer) bool { return l.Scope == settings.Managed && l.DisableAllHooks })
	for _, l := range s.Layers {
		if len(l.Hooks) == 0 {
			continue
		}
		if silenced || l.Scope != settings.Managed && (s.DisableAllHooks || s.ManagedHooksOnly) {
			s.report(l.Name, settings.Remark, "its hooks never run, because of disableAllHooks or allowManagedHooksOnly")
			continue
		}
		handlers, problems := hook.Parse(l)
		s.HookSet.Handlers, s.Problems = append(s.HookSet.Handlers, handlers...), append(s.Problems, problems...)
	}
}
