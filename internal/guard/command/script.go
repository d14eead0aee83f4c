// Package command works out what a shell command would do, without running it:
// the programs that it starts, the files that it names, and where it cannot
// tell. It decides nothing.
package command

import (
	"slices"
	"strings"
)

// MaxLength is the longest command that is taken apart, in bytes.
const MaxLength = 1 << 20

// A Script is a parsed command.
type Script struct {
	Text string
	// Parts are its simple commands, those in substitutions and loops included.
	Parts []*Part
	// Inner are the commands that parts would start in turn, as "sudo" and
	// "sh -c" do. Where a wrapper's flags can be read two ways, both are here.
	Inner []*Part
	// Opaque says why Parts may not be all that happens, or is empty.
	Opaque string
	// Blind is set if it runs code whose text is not to be seen.
	Blind bool

	background bool
}

// All returns the parts and the inner commands.
func (s *Script) All() []*Part { return slices.Concat(s.Parts, s.Inner) }

// Independent reports whether the script only reads, and can run beside others.
// Those that move or wait cannot: what follows them counts on that.
func (s *Script) Independent() bool {
	return s.Opaque == "" && !s.background && !slices.ContainsFunc(s.Parts, func(p *Part) bool {
		return p.Class != Reads || p.Program() == "cd" || p.Program() == "sleep" ||
			slices.ContainsFunc(p.Files, func(f File) bool { return f.Write })
	})
}

// A Class is what goppi knows of a program when it is called in some way.
type Class int

// The classes.
const (
	Unknown Class = iota
	Reads         // it changes nothing
	Edits         // it changes only the files that it names
)

// A Part is one simple command.
type Part struct {
	Env  []Word // NAME=value
	Args []Word // empty for a bare assignment or redirection
	// Core is Args without the wrappers that change nothing, such as "timeout 5".
	Core  []Word
	Class Class
	Files []File
	// Removals is what rm would remove at worst: with its variables as the script
	// sets them, or else empty. The paths are absolute, and may be globs.
	Removals []string
}

// Program returns the name of the program, without its folder, or "".
func (p *Part) Program() string {
	if len(p.Core) == 0 {
		return ""
	}
	name := p.Core[0].Text
	if !p.Core[0].Known() { // of $GOPATH/bin/x, only the folder is in doubt
		if name = p.Core[0].end; !strings.Contains(name, "/") {
			return ""
		}
	}
	return name[strings.LastIndexByte(name, '/')+1:]
}

// String returns the part as it was written, without its redirections.
func (p *Part) String() string { return raw(slices.Concat(p.Env, p.Args)) }

// Spellings returns the texts that an allow rule may match: as written and
// unquoted, with and without what is harmless at its start.
func (p *Part) Spellings() []string {
	forms := [][]Word{slices.Concat(p.Env, p.Args)}
	if !slices.ContainsFunc(p.Env, func(w Word) bool { return !harmlessAssignment(w) }) && len(p.Args) > 0 {
		forms = append(forms, p.Args, p.Core)
	}
	var texts []string
	for _, words := range forms {
		texts = append(texts, raw(words), Join(words))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Readings returns the texts that a deny or ask rule may match: also without
// any assignment, the program's folder, and the flags before a subcommand.
func (p *Part) Readings() []string {
	texts := append(p.Spellings(), raw(p.Args), Join(p.Args))
	if program := p.Program(); program != "" {
		args := p.Core[1:]
		texts = append(texts, raw(p.Core), Join(append([]Word{literal(program)}, args...)))
		if rest := afterGlobalFlags(program, args); len(rest) > 0 {
			texts = append(texts, Join(append([]Word{literal(program)}, rest...)))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// NeedsExactRule reports whether a rule with a wildcard would allow more than
// its author meant: the part can run anything, or find would change things.
func (p *Part) NeedsExactRule() bool {
	switch p.Program() {
	case "watch", "setsid", "ionice", "flock":
		return true
	case "find":
		return slices.ContainsFunc(p.Core, findActs)
	}
	return len(p.Core) > 0 && !p.Core[0].Known()
}

// A File is a path that a part names.
type File struct {
	// Path is absolute but not clean, since "link/.." is not ".". It is empty
	// if it depends on something unknown.
	Path string
	// Guesses are what an empty Path may well be. They can hold a call back, but never allow it.
	Guesses []string
	Word    Word
	Write   bool
	// Redirect is set for what the shell opens, and for where a flag sends the output.
	Redirect bool
}
