package shell

import (
	"cmp"
	"context"
	"errors"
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

func (s *Shell) isZsh() bool { return strings.HasPrefix(filepath.Base(s.program), "zsh") }

func (s *Shell) flags() []string {
	if s.isZsh() {
		// As in bash, a glob that matches nothing is passed on, and "==" is a word.
		return []string{"-f", "+o", "nomatch", "+o", "equals", "-s"}
	}
	return []string{"--norc", "-s"}
}

// prepare finds the shell and reads the user's start-up file, the first time.
func (s *Shell) prepare(ctx context.Context) (err error) {
	s.setUp.Lock()
	defer s.setUp.Unlock()
	if s.environ != nil {
		return nil
	}
	if s.program, err = Program(s.Env); err != nil {
		return err
	}
	// Whatever would wait for a person gives up, or goes on, at once.
	vars := s.Env.With(env.Vars{
		"EDITOR": "true", "VISUAL": "true", "GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true",
		"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat",
		"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never", "DEBIAN_FRONTEND": "noninteractive",
	})
	path, definitions := s.capture(ctx, vars)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The inherited PATH stays in front: it may hold an activated environment.
	folders := filepath.SplitList(vars["PATH"])
	for _, folder := range filepath.SplitList(path) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
			vars["PATH"] = strings.Join(folders, string(filepath.ListSeparator))
		}
	}
	s.environ = vars.List()
	if definitions == "" {
		return nil
	}
	if file, err := s.Outputs.Create("shell-*.sh"); err == nil { // commands work without it
		_, err := file.WriteString(definitions)
		if s.snapshot = file.Name(); errors.Join(err, file.Close()) != nil {
			_, s.snapshot = os.Remove(file.Name()), ""
		}
	}
	return nil
}

// The scripts print a NUL, the PATH, a NUL, and commands that restore the
// shell's options, functions and aliases. Completion functions are left out
// for their size, and "rm -i" and its kin because nobody could answer them.
const (
	bashCapture = `unalias rm cp mv ln 2>/dev/null; builtin printf '\0%s\0' "$PATH"
builtin shopt -p extglob globstar dotglob nocaseglob expand_aliases
for name in $(builtin compgen -A function); do case $name in _[!_]*) ;; *) builtin declare -f -- "$name";; esac; done
builtin alias -p; builtin printf '\0'`
	zshCapture = `unalias rm cp mv ln 2>/dev/null; builtin printf '\0%s\0' "$PATH"
builtin print "unalias -m '*'" # zsh's own aliases would clash with the names of functions
for name in extendedglob kshglob globdots; do [[ -o $name ]] && builtin print -r "setopt $name"; done
for name in ${(k)functions}; do case $name in _[!_]*) ;; *) builtin functions -- "$name";; esac; done
builtin alias -L; builtin printf '\0'`
)

// capture runs the user's start-up file once, so that no command pays for it.
func (s *Shell) capture(ctx context.Context, vars env.Vars) (path, definitions string) {
	startUp, script := filepath.Join(s.Workspace.Home, ".bashrc"), bashCapture
	if s.isZsh() {
		startUp, script = filepath.Join(cmp.Or(vars["ZDOTDIR"], s.Workspace.Home), ".zshrc"), zshCapture
	}
	if _, err := os.Stat(startUp); err != nil {
		return "", ""
	}
	ctx, cancel := context.WithTimeout(ctx, snapshotTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.program, "-i", "-c", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Workspace.Home, vars.List(), drainTime
	cmd.Cancel = func() error {
		proc.FamilyOf(cmd.Process.Pid).End(0)
		return nil
	}
	proc.Detach(cmd)
	out, _ := cmd.Output() // the marks show whether it got to the end
	parts := strings.Split(string(out), "\x00")
	if len(parts) < 4 {
		return "", ""
	}
	return parts[len(parts)-3], parts[len(parts)-2]
}
