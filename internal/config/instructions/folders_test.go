package instructions

import (
	"os"
	"sync"
	"testing"
)

func hierarchy(t *testing.T) *fixture {
	f := newFixture(t, tree{
		"etc/CLAUDE.md":                  "managed",
		"home/.claude/CLAUDE.md":         "user",
		"home/.claude/rules/a.md":        "user-rule",
		"CLAUDE.md":                      "top",
		"home/repo/CLAUDE.md":            "repo",
		"home/repo/.claude/CLAUDE.md":    "dot",
		"home/repo/.claude/rules/a/z.md": "deep-rule",
		"home/repo/.claude/rules/b.md":   "rule",
		"home/repo/.claude/rules/c.txt":  "no",
		"home/repo/CLAUDE.local.md":      "local",
		"home/repo/AGENTS.md":            "agents",
		"home/repo/app/CLAUDE.md":        "app",
		"home/repo/app/sub/CLAUDE.md":    "sub",
		"home/repo/other/CLAUDE.md":      "other",
	})
	f.Root, f.ManagedText = f.path("home/repo/app"), "key"
	return f
}

func TestOrderAndScopes(t *testing.T) {
	s := hierarchy(t).load()
	wantTexts(t, s.Files(), "managed key user user-rule top repo dot deep-rule rule local app")
	var scopes string
	for _, file := range s.Files() {
		scopes += file.Scope[:1]
		wantEqual(t, file.Reason, SessionStart)
	}
	wantEqual(t, scopes, "MMUUPPPPPLP")
	wantProblems(t, s)
}

func TestChoiceOfSources(t *testing.T) {
	for want, change := range map[string]func(*fixture){
		"managed key top repo dot deep-rule rule local app":          func(f *fixture) { f.User = false },
		"managed key user user-rule local":                           func(f *fixture) { f.Project = false },
		"managed key user user-rule top repo dot deep-rule rule app": func(f *fixture) { f.Local = false },
		"managed key": func(f *fixture) { f.Kinds = ManagedOnly },
		"managed key user user-rule top repo dot deep-rule rule local agents app": func(f *fixture) { f.Kinds = ClaudeAndAgents },
		"managed key user-rule rule local": func(f *fixture) {
			f.Excludes = []string{"**/CLAUDE.md", "~/repo/.claude/rules/a/**"}
		},
	} {
		f := hierarchy(t)
		change(f)
		wantTexts(t, f.load().Files(), want)
	}
}

func TestBadOptionsAreReported(t *testing.T) {
	f := newFixture(t, tree{"home/repo/AGENTS.md": "agents"})
	f.Kinds, f.Excludes = "both", []string{"**/[a"}
	s := f.load()
	wantTexts(t, s.Files(), "agents")
	wantProblems(t, s, `instructionFiles: "both"`, `claudeMdExcludes: "**/[a"`)
}

func TestAgentsFiles(t *testing.T) {
	f := newFixture(t, tree{
		"home/.claude/CLAUDE.md":       "user",
		"home/AGENTS.md":               "above",
		"home/repo/.claude/rules/a.md": "rule",
		"home/repo/AGENTS.md":          "agents @more.md",
		"home/repo/more.md":            "more",
		"home/repo/.claude/AGENTS.md":  "dot",
		"home/repo/AGENTS.override.md": "no",
		"home/repo/a/AGENTS.md":        "a",
		"home/repo/b/AGENTS.md":        "no",
		"home/repo/b/CLAUDE.md":        "b",
	})
	s := f.load()
	wantTexts(t, s.Files(), "user above rule agents more dot")
	wantTexts(t, f.touch(s, "home/repo/a/x"), "a")
	wantTexts(t, f.touch(s, "home/repo/b/x"), "b")

	f.Kinds = ClaudeOnly
	wantTexts(t, f.load().Files(), "user rule")

	f.Kinds = ""
	f.write(tree{"home/repo/CLAUDE.local.md": "local"})
	s = f.load()
	wantTexts(t, s.Files(), "user rule local")
	wantTexts(t, f.touch(s, "home/repo/a/x"), "")
}

func TestLinkedFilesLoadOnce(t *testing.T) {
	for _, files := range []tree{
		{"home/repo/CLAUDE.md": "one", "home/repo/AGENTS.md": "-> CLAUDE.md"},
		{"home/repo/AGENTS.md": "one", "home/repo/CLAUDE.md": "-> AGENTS.md"},
	} {
		f := newFixture(t, files)
		f.Kinds = ClaudeAndAgents
		wantEqual(t, f.load().Files(), []File{{Path: f.path("home/repo/CLAUDE.md"), Scope: Project, Content: "one", Reason: SessionStart}})
	}
}

func TestNestedFiles(t *testing.T) {
	f := hierarchy(t)
	f.write(tree{
		"home/repo/app/sub/deep/CLAUDE.local.md": "deep @../notes.md @../../CLAUDE.md",
		"home/repo/app/sub/notes.md":             "notes",
		"alias":                                  "-> home/repo/app",
	})
	s := f.load()
	touched, sub, deep := f.path("home/repo/app/sub/deep/new/x.go"), f.path("home/repo/app/sub/CLAUDE.md"), f.path("home/repo/app/sub/deep/CLAUDE.local.md")
	wantEqual(t, s.Touched(touched, nil), []File{
		{Path: sub, Scope: Project, Content: "sub", Reason: NestedTraversal, Trigger: touched},
		{Path: deep, Scope: Local, Content: "deep @../notes.md @../../CLAUDE.md", Reason: NestedTraversal, Trigger: touched},
		{Path: f.path("home/repo/app/sub/notes.md"), Scope: Local, Content: "notes", Reason: Include, Parent: deep, Trigger: touched},
	})
	wantTexts(t, s.Touched(touched, func(path string) bool { return path == sub || path == deep }), "notes")
	wantTexts(t, f.touch(s, "alias/sub/x.go"), "sub")
	wantTexts(t, s.Touched("sub/x.go", nil), "sub")
	wantTexts(t, f.touch(s, "home/repo/app/x.go"), "")
	wantTexts(t, f.touch(s, "home/repo/other/x.go"), "")
}

func TestAFolderIsReadOnce(t *testing.T) {
	f := hierarchy(t)
	s := f.load()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { wantTexts(t, f.touch(s, "home/repo/app/sub/a.go"), "sub") })
	}
	group.Wait()
	if err := os.RemoveAll(f.Root); err != nil {
		t.Fatal(err)
	}
	wantTexts(t, f.touch(s, "home/repo/app/sub/b.go"), "sub")
}

func TestExtraDirs(t *testing.T) {
	f := newFixture(t, tree{
		"home/repo/CLAUDE.md": "repo", "libs/CLAUDE.md": "no", "link": "-> libs/a",
		"libs/a/CLAUDE.md": "extra", "libs/a/.claude/rules/r.md": "rule", "libs/a/sub/CLAUDE.md": "sub",
	})
	f.ExtraDirs = []string{f.path("link"), f.Root}
	s := f.load()
	wantTexts(t, s.Files(), "repo extra rule")
	wantTexts(t, f.touch(s, "link/sub/x"), "sub")
}

func TestWorktreeInsideItsMainCheckout(t *testing.T) {
	const worktree = "home/repo/.claude/worktrees/w"
	f := newFixture(t, tree{
		"home/repo/.git/worktrees/w/commondir": "../..",
		"home/repo/.git/worktrees/w/gitdir":    "$TOP/" + worktree + "/.git",
		worktree + "/.git":                     "gitdir: $TOP/home/repo/.git/worktrees/w",
		"home/CLAUDE.md":                       "above",
		"home/repo/CLAUDE.md":                  "main",
		"home/repo/.claude/rules/a.md":         "main-rule",
		"home/repo/CLAUDE.local.md":            "main-local",
		worktree + "/CLAUDE.md":                "own",
		worktree + "/.claude/rules/a.md":       "own-rule",
		worktree + "/sub/CLAUDE.md":            "own-sub",
	})
	wantTexts(t, f.touch(f.load(), worktree+"/sub/x"), "own-sub")

	f.Root = f.path(worktree)
	wantTexts(t, f.load().Files(), "above main-local own own-rule")
	f.write(tree{worktree + "/CLAUDE.local.md": "own-local"})
	wantTexts(t, f.load().Files(), "above own own-rule own-local")
}
