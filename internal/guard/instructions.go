package guard

import (
	"goppi/internal/config/instructions"
	"goppi/internal/config/settings"
)

// Instructions reads the instruction files that these settings admit.
func (s *Setup) Instructions() *instructions.Set {
	o := s.Options.Settings
	options := instructions.Options{
		Root: o.Root, Home: o.Folders.Home, UserDir: o.Folders.Claude, ManagedDir: o.Folders.Managed, ManagedText: s.ManagedInstructions,
		User: o.Reads(settings.User), Project: o.Reads(settings.Project), Local: o.Reads(settings.Local),
		Copy: o.Copy, Excludes: s.InstructionExcludes, Trusted: o.Trusted, Conceals: s.Policy.Conceals,
	}
	if s.Vars.On("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD") {
		for _, dir := range s.Options.AddDirs {
			options.ExtraDirs = append(options.ExtraDirs, o.Folders.Abs(dir, o.Root))
		}
	}
	if s.Vars.On("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
		options.User, options.Project, options.Local, options.ExtraDirs = false, false, false, nil
	}
	return instructions.Load(options)
}
