package shell

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
)

// snapshotTimeout bounds a start-up file that waits for something.
const snapshotTimeout = 10 * time.Second

// Program returns the user's shell if that is bash or zsh, which is what models
// write, or else one of the two that is installed.
func Program(vars env.Vars) (string, error) {
	candidates := []string{vars["CLAUDE_CODE_SHELL"], vars["SHELL"]}
	for _, name := range []string{"bash", "zsh"} {
		for _, dir := range append(filepath.SplitList(vars["PATH"]), "/bin", "/usr/bin") {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, path := range candidates {
		if name := filepath.Base(path); !filepath.IsAbs(path) || !strings.HasPrefix(name, "bash") && !strings.HasPrefix(name, "zsh") {
			continue
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither bash nor zsh is installed; install one, or set CLAUDE_CODE_SHELL to its path")
}

// A setup is what shells start with, for one state of the session's environment.
type setup struct {
	source   env.Vars // as Config.Env gave it
	vars     env.Vars
	program  string
	snapshot string // a file that restores the user's aliases and functions
}

func (u *setup) isZsh() bool { return strings.HasPrefix(filepath.Base(u.program), "zsh") }

func (u *setup) flags() []string {
	if u.isZsh() {
		// As in bash, a glob that matches nothing is passed on, and "==" is a word.
		return []string{"-f", "+o", "nomatch", "+o", "equals", "-s"}
	}
	return []string{"--norc", "-s"}
}

// setUp finds the shell and reads the user's start-up file: the first time,
// and when the environment has changed.
func (s *Shell) setUp(ctx context.Context) (*setup, error) {
	select {
	case s.settingUp <- struct{}{}:
		defer func() { <-s.settingUp }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	source := s.Env()
	if n := len(s.setups); n > 0 && maps.Equal(s.setups[n-1].source, source) {
		return s.setups[n-1], nil
	}
	program, err := Program(source)
	if err != nil {
		return nil, err
	}
	// Whatever would wait for a person gives up, or goes on, at once.
	vars := source.With(env.Vars{
		"EDITOR": "true", "VISUAL": "true", "GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true",
		"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat",
		"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never", "DEBIAN_FRONTEND": "noninteractive",
	})
	u := &setup{source: source, vars: vars, program: program}
	path, definitions := u.capture(ctx, s.Workspace.Home)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// The inherited PATH stays in front: it may hold an activated environment.
	folders := filepath.SplitList(vars["PATH"])
	for _, folder := range filepath.SplitList(path) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
			vars["PATH"] = strings.Join(folders, string(filepath.ListSeparator))
		}
	}
	u.snapshot = s.saveSnapshot(definitions)
	s.setups = append(s.setups, u)
	return u, nil
}

// saveSnapshot returns "" if it cannot: commands work without one.
func (s *Shell) saveSnapshot(definitions string) string {
	if definitions == "" {
		return ""
	}
	file, err := s.Outputs.Create("shell-*.sh")
	if err != nil {
		return ""
	}
	if _, err := file.WriteString(definitions); errors.Join(err, file.Close()) != nil {
		_ = os.Remove(file.Name())
		return ""
	}
	return file.Name()
}

// The scripts print a NUL, the PATH, a NUL, and commands that restore the
// shell's options, functions and aliases. Left out are "rm -i" and its kin,
// because nobody could answer them.
const (
	bashCapture = `unalias rm cp mv ln 2>/dev/null; builtin printf '\0%s\0' "$PATH"
builtin shopt -p extglob globstar dotglob nocaseglob expand_aliases
builtin declare -f
builtin alias -p; builtin printf '\0'`
	zshCapture = `unalias rm cp mv ln 2>/dev/null; builtin printf '\0%s\0' "$PATH"
builtin print "unalias -m '*'" # zsh's own aliases would clash with the names of functions
for name in extendedglob kshglob globdots; do [[ -o $name ]] && builtin print -r "setopt $name"; done
builtin functions
builtin alias -L; builtin printf '\0'`
)

// capture runs the user's start-up file once, so that no command pays for it.
func (u *setup) capture(ctx context.Context, home string) (path, definitions string) {
	startUp, script := filepath.Join(home, ".bashrc"), bashCapture
	if u.isZsh() {
		startUp, script = filepath.Join(cmp.Or(u.vars["ZDOTDIR"], home), ".zshrc"), zshCapture
	}
	if _, err := os.Stat(startUp); err != nil {
		return "", ""
	}
	ctx, cancel := context.WithTimeout(ctx, snapshotTimeout)
	defer cancel()
	cmd := proc.Command(ctx, u.program, "-i", "-c", script)
	cmd.Dir, cmd.Env = home, u.vars.List()
	out, _ := cmd.Output() // the marks show whether it got to the end
	parts := strings.Split(string(out), "\x00")
	if len(parts) < 4 {
		return "", ""
	}
	return parts[len(parts)-3], parts[len(parts)-2]
}
