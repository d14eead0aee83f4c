package instructions

import "testing"

func TestACopyStandsInForTheRepository(t *testing.T) {
	for _, place := range []string{"private", "home/repo/.git/private"} {
		f := newFixture(t, tree{
			"home/CLAUDE.md":       "above @repo/a.md",
			"home/CLAUDE.local.md": "above-local",

			place + "/CLAUDE.md":          "repo @$TOP/home/repo/b.md @link.md @new.md",
			place + "/CLAUDE.local.md":    "no",
			place + "/a.md":               "a",
			place + "/b.md":               "b",
			place + "/c.md":               "c",
			place + "/link.md":            "-> $TOP/home/repo/c.md",
			place + "/.claude/rules/r.md": "---\npaths: app/sub/*\n---\nrule",
			place + "/.claude/rules/x.md": "no",
			place + "/app/CLAUDE.md":      "app",
			place + "/app/sub/CLAUDE.md":  "sub",
		})
		for _, name := range []string{
			"CLAUDE.md", "CLAUDE.local.md", "a.md", "b.md", "c.md", "new.md", ".claude/rules/new.md",
			"app/CLAUDE.md", "app/sub/CLAUDE.md", "app/sub/CLAUDE.local.md", "app/new/CLAUDE.md",
		} {
			f.write(tree{"home/repo/" + name: "changed"})
		}
		f.Root, f.Copy = f.path("home/repo/app"), f.path(place+"/app")
		f.Excludes = []string{f.path("home/repo/.claude/rules/x.md")}
		f.Trusted = func() bool { return true }
		s := f.load()
		wantTexts(t, s.Files(), "above a above-local repo b c app")
		wantEqual(t, s.Files()[3].Path, f.path("home/repo/CLAUDE.md"))
		wantTexts(t, f.touch(s, "home/repo/app/sub/x"), "rule sub")
		wantTexts(t, f.touch(s, place+"/app/sub/x"), "rule sub")
		wantTexts(t, f.touch(s, "home/repo/app/new/x"), "")
		wantProblems(t, s, "@new.md names no file")
	}
}
