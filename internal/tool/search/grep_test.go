package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"goppi/internal/tool"
)

func TestGrepOutput(t *testing.T) {
	files := tree{"a.txt": "one\nfoo\nthree\nfour\nfive\nFoo foo\nfoo", "b/c.txt": "foo\ntwo\n", "d.txt": "none\n"}
	for _, c := range []struct {
		options input
		want    string
	}{
		{input{"output_mode": "files_with_matches"}, "a.txt|b/c.txt"},
		{input{"output_mode": "count"}, "a.txt:3|b/c.txt:1|[4 lines in 2 files.]"},
		{nil, "a.txt:2:foo|a.txt:6:Foo foo|a.txt:7:foo|b/c.txt:1:foo"},
		{input{"-n": false, "path": "b"}, "b/c.txt:foo"},
		{input{"-o": true, "-i": true, "path": "a.txt"}, "2:foo|6:Foo|6:foo|7:foo"},
		{input{"-A": 1}, "a.txt:2:foo|a.txt-3-three|--|a.txt:6:Foo foo|a.txt:7:foo|--|b/c.txt:1:foo|b/c.txt-2-two"},
		{input{"-B": 2, "path": "a.txt"}, "1-one|2:foo|--|4-four|5-five|6:Foo foo|7:foo"},
		{input{"-C": 2, "path": "a.txt"}, "1-one|2:foo|3-three|4-four|5-five|6:Foo foo|7:foo"},
		{input{"context": 1, "-B": 0, "path": "a.txt"}, "2:foo|3-three|--|6:Foo foo|7:foo"},
		{input{"head_limit": 2, "offset": 1}, "a.txt:6:Foo foo|a.txt:7:foo|[Found in 2 files; offset 3 continues.]"},
		{input{"head_limit": 1, "offset": 3}, "b/c.txt:1:foo"},
		{input{"offset": 4}, "[Found in 2 files; offset 4 is past the end.]"},
		{input{"pattern": "three.*five", "multiline": true}, "a.txt:3:three|a.txt:4:four|a.txt:5:five"},
		{input{"pattern": `ee\nfo`, "multiline": true, "-o": true}, "a.txt:3:ee|a.txt:4:fo"},
		{input{"pattern": "three.*five"}, "No matches."},
	} {
		t.Run(fmt.Sprint(c.options), func(t *testing.T) {
			f := newFixture(t, files)
			in := input{"pattern": "foo", "output_mode": "content"}
			maps.Copy(in, c.options)
			f.lines(f.grep(in), strings.Split(c.want, "|")...)
		})
	}
}

func TestGrepChoosesFiles(t *testing.T) {
	files := holdingX(".env", ".git/config", "a.go", "a_test.go", "app/[id]/p.tsx", "out.log", "src/b.ts", "src/deep/c.go", "vendor/v.go")
	files[".gitignore"], files["blob"] = "*.log\nvendor/\n", "x\x00"
	for _, c := range []struct {
		options input
		want    string
	}{
		{nil, ".env a.go a_test.go app/[id]/p.tsx src/b.ts src/deep/c.go"},
		{input{"glob": "*.{ts,tsx}"}, "app/[id]/p.tsx src/b.ts"},
		{input{"glob": "*.go, !*_test.go,*.{ts,md}"}, "a.go src/b.ts src/deep/c.go"},
		{input{"glob": "!src !app"}, ".env a.go a_test.go"},
		{input{"glob": "./*.go"}, "a.go a_test.go"},
		{input{"glob": "app/[id]/*"}, "app/[id]/p.tsx"},
		{input{"glob": "deep/*.go", "path": "src"}, "src/deep/c.go"},
		{input{"glob": "src/deep/**", "path": "src"}, "src/deep/c.go"},
		{input{"glob": "*.log"}, "out.log"},
		{input{"type": "go", "glob": "src/**"}, "src/deep/c.go"},
		{input{"type": "TypeScript"}, "app/[id]/p.tsx src/b.ts"},
		{input{"path": "vendor"}, "vendor/v.go"},
		{input{"path": "out.log"}, "out.log"},
	} {
		t.Run(fmt.Sprint(c.options), func(t *testing.T) {
			f := newFixture(t, files)
			in := input{"pattern": "x"}
			maps.Copy(in, c.options)
			f.lines(f.grep(in), strings.Fields(c.want)...)
		})
	}
}

func TestGrepReadsEndingsAndMarks(t *testing.T) {
	f := newFixture(t, tree{"bom": "\uFEFFa한\n", "crlf": "b\r\na한\r\n", "utf16": "\xFF\xFEa\x00\x5C\xD5\r\x00\n\x00"})
	for _, multiline := range []bool{false, true} {
		f.lines(f.grep(input{"pattern": "^a한$", "output_mode": "content", "multiline": multiline}), "bom:1:a한", "crlf:2:a한", "utf16:1:a한")
	}
}

func TestLongLinesAreSearchedAndClippedAroundTheMatch(t *testing.T) {
	filler := strings.Repeat("한", 1<<20)
	f := newFixture(t, tree{"f": filler + "needle" + filler + "\n" + filler + "\nneedle\n"})
	got := f.grep(input{"pattern": "needle", "output_mode": "content", "-A": 1})
	for _, part := range []string{"f:1:[…]한", "한needle한", "한[…]\nf-2-한", "\nf:3:needle"} {
		f.contains(got, part)
	}
	if len(got) > 3*maxShownSize || !utf8.ValidString(got) {
		t.Errorf("%d bytes: %.2000q", len(got), got)
	}
}

func TestContextAndNumbersCrossChunks(t *testing.T) {
	var content strings.Builder
	for i := 1; i <= 20_000; i++ {
		fmt.Fprintf(&content, "%07d\n", i)
	}
	f := newFixture(t, tree{"f": content.String()})
	for n := chunkSize/8 - 2; n <= chunkSize/8+3; n++ {
		var want []string
		for i, mark := range "--:--" {
			want = append(want, fmt.Sprintf("%d%c%07[1]d", n-2+i, mark))
		}
		f.lines(f.grep(input{"pattern": fmt.Sprintf("%07d", n), "path": "f", "output_mode": "content", "-C": 2}), want...)
	}
}

func TestGrepPagesManyFilesInOrder(t *testing.T) {
	var names []string
	for i := range 1300 {
		names = append(names, fmt.Sprintf("d%d/f%04d", i/100+10, i))
	}
	f := newFixture(t, holdingX(names...))
	f.lines(f.grep(input{"pattern": "x"}), strings.Join(names[:250], "\n"), "[Found in 1300 files; offset 250 continues.]")
	f.lines(f.grep(input{"pattern": "x", "offset": 7, "head_limit": 1}), names[7], "[Found in 1300 files; offset 8 continues.]")
	f.lines(f.grep(input{"pattern": "x", "head_limit": 0}), names...)
}

func TestPathsOutsideTheCurrentFolderAreAbsolute(t *testing.T) {
	f := newFixture(t, holdingX("in/a", "out/b"))
	f.ws.SetCwd(f.ws.Abs("in"))
	f.lines(f.grep(input{"pattern": "x", "path": ".."}), "a", filepath.Join(f.ws.Root, "out", "b"))
}

func TestGrepSaysWhatItCouldNotDo(t *testing.T) {
	f := newFixture(t, tree{"blob": "x\x00", "big": strings.Repeat("y", maxWholeSize+1)})
	f.contains(f.grep(input{"pattern": "x", "path": "blob"}), "binary file")
	f.contains(f.grep(input{"pattern": "x", "multiline": true}), "1 file not fully searched. big:")
	f.contains(f.grep(input{"pattern": "x", "path": "nowhere"}), "does not exist")
	f.contains(f.grep(input{"pattern": "x", "type": "cobol"}), `unknown type "cobol"`)
	f.contains(f.grep(input{"pattern": "x", "glob": "*.{a,b"}), "not closed")
	f.contains(f.grep(input{"pattern": "x", "-C": 5000}), "at most 1000")
	f.contains(f.grep(input{"pattern": "(?!x)"}), "look-ahead")
}

func TestAnInterruptDoesNotWaitForTheWalk(t *testing.T) {
	f := newFixture(t, holdingX("a/x"))
	for _, newTool := range []func(*tool.Workspace, func(string) bool) *tool.Tool{Grep, Glob} {
		ctx, cancel := context.WithCancel(t.Context())
		stuck := func(string) bool {
			cancel()
			<-t.Context().Done()
			return false
		}
		if _, err := call(ctx, newTool(f.ws, stuck), input{"pattern": "x"}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
