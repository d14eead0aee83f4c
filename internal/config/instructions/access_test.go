package instructions

import (
	"strings"
	"testing"
)

func TestLeavingTheProjectNeedsTrust(t *testing.T) {
	for name, files := range map[string]tree{
		"import from home":   {"home/repo/CLAUDE.md": "@~/.ssh/id_rsa"},
		"absolute import":    {"home/repo/CLAUDE.md": "@$TOP/home/.ssh/id_rsa"},
		"relative import":    {"home/repo/CLAUDE.local.md": "@../.ssh/id_rsa"},
		"second hop":         {"home/repo/AGENTS.md": "@a.md", "home/repo/a.md": "@~/.ssh/id_rsa"},
		"import of a link":   {"home/repo/CLAUDE.md": "@keys/id_rsa", "home/repo/keys": "-> ../.ssh"},
		"git's own files":    {"home/repo/CLAUDE.md": "@.git/config", "home/repo/.git/config": "secret"},
		"linked file":        {"home/repo/CLAUDE.md": "-> ../.ssh/id_rsa"},
		"linked rule":        {"home/repo/.claude/rules/a.md": "-> $TOP/home/.ssh/id_rsa"},
		"linked rules":       {"home/repo/.claude/rules": "-> ../../.ssh"},
		"linked .claude":     {"home/repo/.claude": "-> ../.ssh"},
		"linked subfolder":   {"home/repo/sub": "-> ../.ssh"},
		"nested import":      {"home/repo/sub/CLAUDE.md": "@~/.ssh/id_rsa"},
		"path rule's import": {"home/repo/.claude/rules/a.md": "---\npaths: sub/*\n---\n@~/.ssh/id_rsa"},
		"file in home":       {"home/CLAUDE.md": "@.ssh/id_rsa"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files)
			f.write(tree{"home/.ssh/id_rsa": "secret", "home/.ssh/CLAUDE.md": "secret"})
			leaks := func() (*Set, bool) {
				s := f.load()
				return s, strings.Contains(Render(append(s.Files(), f.touch(s, "home/repo/sub/x")...)), "secret\n")
			}
			s, leaked := leaks()
			wantEqual(t, leaked, false)
			wantProblems(t, s, "not trusted")

			f.Trusted = func() bool { return true }
			_, leaked = leaks()
			wantEqual(t, leaked, true)

			f.Conceals = func(path string) bool { return strings.Contains(path, ".ssh") || strings.Contains(path, ".git") }
			s, leaked = leaks()
			wantEqual(t, leaked, false)
			wantProblems(t, s, "deny rule")
		})
	}
}

func TestHomeUnderGitIsNoProject(t *testing.T) {
	f := newFixture(t, tree{
		"home/.git/HEAD": "", "home/.ssh/id_rsa": "secret",
		"home/download/CLAUDE.md": "download @a.md @~/.ssh/id_rsa", "home/download/a.md": "a",
	})
	f.Root = f.path("home/download")
	wantTexts(t, f.load().Files(), "download a")
	f.Root = f.Home
	wantTexts(t, f.touch(f.load(), "home/download/x"), "download a")
}

func TestTrustIsAskedOnlyWhenNeeded(t *testing.T) {
	f := newFixture(t, tree{
		"home/.claude/CLAUDE.md":      "user @~/a.md",
		"home/a.md":                   "a",
		"home/b.md":                   "b",
		"home/repo/app/CLAUDE.md":     "app @../README.md @../.env @~/gone.md",
		"home/repo/README.md":         "readme",
		"home/repo/.env":              "secret",
		"home/repo/app/sub/CLAUDE.md": "sub @~/a.md @~/b.md",
	})
	asked := 0
	f.Root = f.path("home/repo/app")
	f.Trusted = func() bool { asked++; return true }
	f.Conceals = func(path string) bool { return path == f.path("home/repo/.env") }
	s := f.load()
	wantTexts(t, s.Files(), "user a app readme")
	wantEqual(t, asked, 0)
	wantTexts(t, f.touch(s, "home/repo/app/sub/x"), "sub b")
	wantEqual(t, asked, 1)
}
