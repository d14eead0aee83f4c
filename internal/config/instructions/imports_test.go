package instructions

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func TestImports(t *testing.T) {
	const yaml = "---\nkey: '@no.md'\n---\n<!-- kept -->"
	f := newFixture(t, tree{
		"home/.claude/CLAUDE.md": "user @~/notes.md @$TOP/absolute.md",
		"home/notes.md":          "notes",
		"absolute.md":            "absolute",
		"home/repo/CLAUDE.md":    `repo @docs/a.md, @README and @docs/a.md. @Override @docs @types/node @gone.md @my\ file.md @api.yaml`,
		"home/repo/docs/a.md":    "a @b.md @../CLAUDE.md",
		"home/repo/docs/b.md":    "b @a.md",
		"home/repo/README":       "readme",
		"home/repo/my file.md":   "spaced",
		"home/repo/api.yaml":     yaml,
		"home/repo/no.md":        "no",
	})
	s := f.load()
	wantTexts(t, s.Files(), "user notes absolute repo a b readme spaced ---")
	wantEqual(t, s.Files()[8], File{
		Path: f.path("home/repo/api.yaml"), Scope: Project, Content: yaml, Reason: Include, Parent: f.path("home/repo/CLAUDE.md"),
	})
	wantProblems(t, s, "CLAUDE.md: its import @gone.md names no file")
}

func TestImportsOfALinkedFile(t *testing.T) {
	f := newFixture(t, tree{
		"home/.claude/CLAUDE.md":  "-> ../dotfiles/claude.md",
		"home/dotfiles/claude.md": "user @a.md @b.md",
		"home/dotfiles/a.md":      "beside-target",
		"home/.claude/b.md":       "beside-link",
	})
	wantTexts(t, f.load().Files(), "user beside-target beside-link")
}

// In any graph of imports, the files within four hops load, once each, and
// those one hop further are reported.
func TestImportGraphs(t *testing.T) {
	f := newFixture(t, nil)
	name := func(i int) string {
		if i == 0 {
			return "CLAUDE.md"
		}
		return fmt.Sprint(i, ".md")
	}
	seeded.Check(t, func(t *rapid.T) {
		const n = 9
		var edges [n][]int
		for i := range edges {
			edges[i] = rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 2).Draw(t, "edges")
			if i+1 < n && rapid.IntRange(0, 9).Draw(t, "chain") < 9 {
				edges[i] = append([]int{i + 1}, edges[i]...)
			}
			content := "text"
			for _, j := range edges[i] {
				content += " @" + name(j)
			}
			f.write(tree{"home/repo/" + name(i): content})
		}
		distance := map[int]int{0: 0}
		for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
			for _, j := range edges[queue[0]] {
				if _, seen := distance[j]; !seen {
					distance[j], queue = distance[queue[0]]+1, append(queue, j)
				}
			}
		}
		s := f.load()
		outcome := map[string]string{}
		for _, file := range s.Files() {
			outcome[file.Path] += "loaded"
		}
		for _, problem := range s.Problems() {
			outcome[problem.Path] += "reported"
		}
		for i := range n {
			want := ""
			if d, reached := distance[i]; reached && d <= 4 {
				want = "loaded"
			} else if d == 5 {
				want = "reported"
			}
			if got := outcome[f.path("home/repo/"+name(i))]; got != want {
				t.Fatalf("%s is %q, want %q", name(i), got, want)
			}
		}
	})
}

func TestTooManyMentions(t *testing.T) {
	var words strings.Builder
	for i := range maxMentions {
		fmt.Fprintf(&words, " @user%d", i)
	}
	s := newFixture(t, tree{"home/repo/CLAUDE.md": "repo" + words.String() + " @a.md", "home/repo/a.md": "a"}).load()
	wantTexts(t, s.Files(), "repo")
	wantProblems(t, s, "first 500")
}
