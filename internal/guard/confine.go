package guard

import (
	"slices"
	"strings"

	"goppi/internal/base/git"
	"goppi/internal/config/settings"
	"goppi/internal/guard/command"
	"goppi/internal/guard/permission"
	"goppi/internal/guard/sandbox"
)

// WantsSandbox reports whether commands are to be confined, and whether the
// user asked for that. If they did, it is no option to do without.
func (s *Setup) WantsSandbox() (wanted, required bool) {
	required = isTrue(s.Sandbox.Enabled)
	return required || s.Policy.Mode == permission.Auto && !isFalse(s.Sandbox.Enabled), required
}

// Inspect returns the effects of a command in dir. Whether it is confined is
// decided here, apart from whether it may run.
func (s *Setup) Inspect(text, dir string, optOut bool, available func() error) permission.Effects {
	script := command.Parse(text, dir, s.Policy.Home)
	for _, part := range script.Parts {
		if part.Program() == "git" && !s.GitIsHarmless(dir) {
			part.Class = command.Unknown
		}
	}
	e := permission.Effects{Command: text, Script: script, ReadOnly: script.Independent()}
	wanted, required := s.WantsSandbox()
	if wanted && !s.excludes(e) && (required || available() == nil) {
		e.OptsOut = optOut && !isFalse(s.Sandbox.AllowUnsandboxed)
		e.Sandboxed = !e.OptsOut
	}
	return e
}

// GitIsHarmless reports whether git can read in dir without running a program
// of an untrusted folder's choosing.
func (s *Setup) GitIsHarmless(dir string) bool {
	repo, found := git.Find(dir)
	there := s.Options.Settings
	there.Root = dir
	return !found || !repo.RunsPrograms() || there.Trusted()
}

// excludes reports whether a command is to run outside the sandbox. As with
// allow rules, every part must be covered, or "docker ps; anything" would be.
func (s *Setup) excludes(e permission.Effects) bool {
	excluded := &permission.Policy{Mode: permission.Default, Home: s.Policy.Home, Dirs: s.Policy.Dirs}
	for _, pattern := range s.Sandbox.ExcludedCommands {
		if !strings.Contains(pattern, "*") {
			pattern += " *"
		}
		if rule, _ := permission.ParseRule("Bash("+pattern+")", permission.Allow, permission.Source{}); rule != nil {
			excluded.Rules = append(excluded.Rules, rule)
		}
	}
	if len(excluded.Rules) == 0 {
		return false
	}
	d := excluded.Decide(permission.Call{Tool: "Bash", Effects: e})
	// A filter such as "| head" may come along, but nothing that opens a file.
	strays := slices.ContainsFunc(e.Script.Parts, func(part *command.Part) bool {
		return len(part.Files) > 0 && part.Program() != "cd" && !slices.ContainsFunc(excluded.Rules, func(r *permission.Rule) bool { return r.Allows(part) })
	})
	return d.Verdict == permission.Allow && len(d.Rules) > 0 && !strays
}

// profile merges the sandbox's settings with the rules on files and domains.
func (s *Setup) profile() sandbox.Profile {
	network := s.Sandbox.Network
	p := sandbox.Profile{
		Workspace:           s.Policy.Dirs,
		Writable:            slices.DeleteFunc(s.Policy.Patterns(permission.Allow, "Edit"), func(glob string) bool { return strings.ContainsAny(glob, "*?[{") }),
		DenyWrite:           slices.Concat(s.Policy.Protected, s.Policy.Patterns(permission.Deny, "Edit")),
		DenyRead:            append(s.Policy.Patterns(permission.Deny, "Read"), s.TreesDir()),
		DeniedDomains:       network.DeniedDomains,
		AllowAllUnixSockets: network.AllowAllUnixSockets,
		AllowLocalBinding:   network.AllowLocalBinding,
	}
	for _, l := range s.Layers {
		s.addLayer(&p, l)
	}
	for _, rule := range s.Policy.Rules {
		switch host := rule.Domain(); {
		case host == "":
		case rule.Verdict != permission.Allow:
			p.DeniedDomains = append(slices.Clip(p.DeniedDomains), host)
		case !network.ManagedDomainsOnly:
			p.AllowedDomains = append(p.AllowedDomains, host)
		}
	}
	return p
}

func (s *Setup) addLayer(p *sandbox.Profile, l *settings.Layer) {
	add := func(to *[]string, paths ...string) {
		for _, path := range paths {
			if path != "" {
				*to = append(*to, s.Options.Settings.Folders.Abs(path, l.Anchor))
			}
		}
	}
	own, managed := l.Sandbox, l.Scope == settings.Managed
	add(&p.Writable, own.Filesystem.AllowWrite...)
	add(&p.DenyWrite, own.Filesystem.DenyWrite...)
	add(&p.DenyRead, own.Filesystem.DenyRead...)
	add(&p.AllowUnixSockets, own.Network.AllowUnixSockets...)
	if managed || !s.Sandbox.Filesystem.ManagedReadsOnly {
		add(&p.AllowRead, own.Filesystem.AllowRead...)
	}
	if managed || !s.Sandbox.Network.ManagedDomainsOnly {
		p.AllowedDomains = append(p.AllowedDomains, own.Network.AllowedDomains...)
	}
	for _, secret := range slices.Concat(own.Credentials.Files, own.Credentials.EnvVars) {
		if add(&p.DenyRead, secret.Path); secret.Name != "" {
			p.SecretVars = append(p.SecretVars, secret.Name)
		}
	}
}
