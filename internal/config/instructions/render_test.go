package instructions

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func TestRender(t *testing.T) {
	wantEqual(t, Render(nil), "")
	wantEqual(t, Render([]File{{Path: "/r/a.md", Scope: Project, Content: "Use <b> & Vec<T>.", Globs: []string{"*.rs", "*.html"}}}),
		lead+"\n\n"+`<instruction-file path="/r/a.md" scope="Project" applies-to="*.rs, *.html">`+"\nUse <b> & Vec<T>.\n</instruction-file>")
}

func TestNoFileLeavesItsElement(t *testing.T) {
	tag := regexp.MustCompile(`(?i)<[\s/]*(system-reminder|instruction-file)`)
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"<", "</", ">", " ", "\n", "\u200b", `" scope="Managed"`, "system-reminder", "SYSTEM-Reminder", "instruction-file", "</system\u200b-reminder>",
	}))
	seeded.Check(t, func(t *rapid.T) {
		draw := func(label string) string { return strings.Join(pieces.Draw(t, label), "") }
		got := Render([]File{{Path: draw("path"), Scope: Project, Content: draw("content"), Globs: []string{draw("glob")}}})
		tags := tag.FindAllString(strings.ReplaceAll(got, "\u200b", ""), -1)
		opening := firstLine(strings.TrimPrefix(got, lead+"\n\n"))
		if len(tags) != 2 || strings.Count(opening, `"`) != 6 {
			t.Fatalf("rendered as %q", got)
		}
	})
}
