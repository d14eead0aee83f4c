package search

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goppi/internal/base/codec"
)

func TestGlobPatterns(t *testing.T) {
	files := holdingX(".git/x.go", ".hidden/h.go", "a.go", "app/[id]/p.tsx", "app/i/p.tsx", "src/b.ts", "src/deep/c.go")
	files[".gitignore"] = "*.go\n"
	f := newFixture(t, files)
	for pattern, want := range map[string]string{
		"*.go":                  "a.go",
		"./a.go":                "a.go",
		"**/*.go":               ".hidden/h.go a.go src/deep/c.go",
		"src/**":                "src/b.ts src/deep/c.go",
		"*/*/*.{go,{md,rs}}":    "src/deep/c.go",
		"{src/deep,.}/*.go":     "a.go src/deep/c.go",
		"{src,src/deep}/**/c.*": "src/deep/c.go",
		"{no,src}/?.ts":         "src/b.ts",
		"src/../[a-c].go":       "a.go",
		"app/[id]/*":            "app/[id]/p.tsx app/i/p.tsx",
		f.ws.Root + "/src/*":    "src/b.ts",
	} {
		got := strings.Fields(f.glob(input{"pattern": pattern}))
		if slices.Sort(got); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %v, want %s", pattern, got, want)
		}
	}
	f.lines(f.glob(input{"pattern": "*.ts", "path": "src"}), "src/b.ts")
	f.contains(f.glob(input{"pattern": "*.ts"}), "start with **/")
	f.contains(f.glob(input{"pattern": "*", "path": "nowhere"}), "does not exist")
	f.contains(f.glob(input{"pattern": "*", "path": "a.go"}), "not a folder")
	f.contains(f.glob(input{"pattern": "{a"}), "not closed")
	f.contains(f.glob(input{"pattern": "*/../../*"}), `".."`)
	f.contains(f.glob(input{"pattern": strings.Repeat("{a,b}", 50)}), "alternatives")
}

func TestGlobKeepsTheNewest(t *testing.T) {
	f := newFixture(t, nil)
	var want []string
	for i := range 130 {
		name := fmt.Sprintf("f%d", i*7%130)
		f.put(holdingX(name))
		f.must(os.Chtimes(f.ws.Abs(name), time.Time{}, time.Unix(int64(1e9-i), 0)))
		want = append(want, name)
	}
	f.lines(f.glob(input{"pattern": "*"}), append(want[:100], "[The newest 100 of 130 files.]")...)
}

func TestGlobDeclaresTheFoldersThatItWalks(t *testing.T) {
	f := newFixture(t, nil)
	parent := filepath.Dir(f.ws.Root)
	for pattern, want := range map[string][]string{
		"**/*.go":          {f.ws.Root},
		"../*/x":           {parent},
		"{src,../lib}/*.c": {f.ws.Abs("src"), filepath.Join(parent, "lib")},
		"~/.ssh/*":         {filepath.Join(f.ws.Home, ".ssh")},
		parent + "/a/**/b": {filepath.Join(parent, "a")},
	} {
		action, err := Glob(f.ws, nil).Prepare(codec.Encode(input{"pattern": pattern}))
		if err != nil || !action.Effects.ReadOnly || !slices.Equal(action.Effects.Reads, want) {
			t.Errorf("%s declares %+v (%v), want %v", pattern, action.Effects, err, want)
		}
	}
}

func TestGlobStaysOutOfFoldersThatCannotMatch(t *testing.T) {
	f := newFixture(t, holdingX("a/src/x.go", "a/src/deep/y.go", "a/other/z.go"))
	f.hidden = func(path string) bool {
		if strings.HasSuffix(path, "deep") || strings.HasSuffix(path, "other") {
			t.Errorf("about to enter %s", path)
		}
		return false
	}
	f.lines(f.glob(input{"pattern": "*/src/*.go"}), "a/src/x.go")
}

func TestGlobReturnsWhatItHasAtTheTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, holdingX("quick/a", "slow/b"))
		f.hidden = func(path string) bool {
			if filepath.Base(path) == "b" {
				<-t.Context().Done()
			}
			return false
		}
		f.lines(f.glob(input{"pattern": "{quick,slow}/*"}), "quick/a", "[Stopped after 20s and 1 file; narrow the search.]")
	})
}
