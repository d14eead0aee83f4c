package instructions

import (
	"strings"
	"testing"
)

func TestPathRules(t *testing.T) {
	f := newFixture(t, tree{
		"home/.claude/rules/u.md":              "---\nglobs: cmd/**\n---\nuser",
		"home/repo/.claude/rules/all.md":       "---\npaths: '**'\n---\nall",
		"home/repo/.claude/rules/none.md":      "---\ndescription: x\npaths: []\n---\nnone",
		"home/repo/.claude/rules/go.md":        "---\npaths: app/**/*.go, lib/*.{c,h}\n---\ngo @../../style.md",
		"home/repo/style.md":                   "style",
		"home/repo/app/web/.claude/rules/a.md": "---\npaths:\n  - src/*.ts\n---\nts",
		"home/repo/app/web/.claude/rules/b.md": "web",
	})
	f.Root = f.path("home/repo/app")
	s := f.load()
	wantTexts(t, s.Files(), "all none")
	wantTexts(t, f.touch(s, "home/repo/app/cmd/x.go"), "user go style")
	wantTexts(t, f.touch(s, "home/repo/app/web/x.ts"), "web")
	wantTexts(t, f.touch(s, "home/repo/app/web/src/x.ts"), "ts web")
	wantTexts(t, f.touch(s, "elsewhere/app/x.go"), "")
	wantEqual(t, f.touch(s, "home/repo/lib/x.h")[0], File{
		Path: f.path("home/repo/.claude/rules/go.md"), Scope: Project, Content: "go @../../style.md", Reason: PathGlobMatch,
		Globs: []string{"app/**/*.go", "lib/*.{c,h}"}, Trigger: f.path("home/repo/lib/x.h"),
	})
	wantProblems(t, s)
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ globs, match, miss string }{
		{"**/*.go", "a.go a/b.go .hidden/c.go", "a.gox"},
		{"*.md", "a.md docs/a.md", "a.txt"},
		{"/*.md ./b/*.md", "a.md b/a.md", "docs/a.md"},
		{"src/api docs/", "src/api/a/b.ts x/docs/a", "src/apis/a x/src/api/a"},
		{"src/** !**/*_test.go", "src/a.go", "src/a_test.go"},
		{"app/[id]/*.tsx", "app/[id]/page.tsx app/i/page.tsx", "app/x/page.tsx"},
		{"{a,b/c}/*.{ts,tsx}", "a/x.ts b/c/x.tsx", "b/x.ts"},
	} {
		var p patterns
		for glob := range strings.FieldsSeq(c.globs) {
			if err := p.add(glob); err != nil {
				t.Fatal(err)
			}
		}
		for paths, want := range map[string]bool{c.match: true, c.miss: false} {
			for path := range strings.FieldsSeq(paths) {
				if p.match("/r", "/r/"+path) != want {
					t.Errorf("%s on %s: want %t", c.globs, path, want)
				}
			}
		}
	}
}

func TestExpansions(t *testing.T) {
	wantEqual(t, expansions("a,b", `\{a,b\}`), 2)
	wantEqual(t, expansions("{a,b}/{c,{d,e}{f,g}}"), 10)
}

func TestFaultyRules(t *testing.T) {
	f := newFixture(t, tree{
		"home/repo/.claude/rules/a.md": "---\npaths:\n- src/{a\n- '*.go'\n---\npartly",
		"home/repo/.claude/rules/b.md": "---\npaths: " + strings.Repeat("{*,*}", 80) + "\n---\nexplosive",
		"home/repo/.claude/rules/c.md": "---\npaths: '*.c'\nunclosed",
	})
	s := f.load()
	wantTexts(t, s.Files(), "---")
	wantTexts(t, f.touch(s, "home/repo/x.go"), "partly")
	wantProblems(t, s, `a.md: "src/{a" is not a valid glob`, "b.md: skipped: its paths expand", "c.md: its front matter has no closing")
}

func TestLinkedRules(t *testing.T) {
	f := newFixture(t, tree{
		"home/repo/.claude/rules/a":    "-> ../../shared",
		"home/repo/.claude/rules/b.md": "-> ../../shared/one.md",
		"home/repo/.claude/rules/c.md": "-> gone.md",
		"home/repo/.claude/rules/d.md": "-> d.md",
		"home/repo/shared/loop":        "-> ../.claude/rules",
		"home/repo/shared/one.md":      "one",
		"home/repo/shared/two.md":      "two",
	})
	f.Excludes = []string{"**/shared/two.md"}
	s := f.load()
	wantTexts(t, s.Files(), "one")
	wantProblems(t, s, "c.md: skipped", "d.md: skipped: too many links")
}
