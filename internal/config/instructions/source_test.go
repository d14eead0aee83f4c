package instructions

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "---\npaths:\n  - \"*.go\"\n---\n고삐 @../../a.md\n<!-- note -->\n```\n@no.md\n```\n"
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for _, saved := range []string{
		clean, "\ufeff" + clean, "<!-- licence -->\n\n" + clean, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
	} {
		f := newFixture(t, tree{"home/repo/.claude/rules/r.md": saved, "home/repo/a.md": "a"})
		s := f.load()
		wantTexts(t, s.Files(), "")
		files := f.touch(s, "home/repo/x.go")
		wantTexts(t, files, "고삐 a")
		wantEqual(t, files[0].Content, "고삐 @../../a.md\n```\n@no.md\n```")
		wantProblems(t, s)
	}
}

func TestWhatIsNotText(t *testing.T) {
	s := newFixture(t, tree{
		"home/repo/CLAUDE.md/inside":   "no",
		"home/repo/.claude/CLAUDE.md":  "\x7fELF\x00\x00",
		"home/repo/.claude/rules/a.md": "\xff\xd8\xff\xe0\x91\x92",
		"home/repo/.claude/rules/b.md": "latin-1 in a caf\xe9",
		"home/repo/.claude/rules/c.md": " \n<!-- nothing -->\n",
		"home/repo/AGENTS.md":          "agents",
	}).load()
	wantTexts(t, s.Files(), "latin-1 agents")
	wantProblems(t, s, "not a regular file", "CLAUDE.md: skipped: it is not text", "a.md: skipped: it is not text", "b.md: some of its characters")
}

func TestSizeLimits(t *testing.T) {
	full := "full" + strings.Repeat(" ", maxFileBytes-4)
	files := tree{"home/repo/CLAUDE.md": full + " "}
	for i := range 5 {
		files[fmt.Sprintf("home/repo/.claude/rules/%d.md", i)] = full
	}
	s := newFixture(t, files).load()
	wantTexts(t, s.Files(), "full full full full")
	wantProblems(t, s, "CLAUDE.md: skipped: it is larger than 4 MiB", "4.md: skipped: it would take the instructions past 16 MiB")
}

func TestCountLimit(t *testing.T) {
	files := tree{}
	for i := range maxFiles + 2 {
		files[fmt.Sprintf("home/repo/.claude/rules/%04d.md", i)] = "rule"
	}
	s := newFixture(t, files).load()
	wantEqual(t, len(s.Files()), maxFiles)
	wantProblems(t, s, "1000.md: skipped, like all that follow")
}
