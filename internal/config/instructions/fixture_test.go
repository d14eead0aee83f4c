package instructions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// A tree maps paths to contents. "-> target" makes a link, and $TOP is the
// folder that holds the tree.
type tree map[string]string

// A fixture is a machine with a home folder, an administrator's folder and a
// repository, in which the session starts.
type fixture struct {
	Options
	t   *testing.T
	top string
}

func newFixture(t *testing.T, files tree) *fixture {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, top: top}
	f.Options = Options{
		Root: f.path("home/repo"), Home: f.path("home"), UserDir: f.path("home/.claude"), ManagedDir: f.path("etc"),
		User: true, Project: true, Local: true,
	}
	f.write(tree{"home/repo/.git/HEAD": "ref: refs/heads/main"})
	f.write(files)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.top, name) }

func (f *fixture) write(files tree) {
	f.t.Helper()
	for name, content := range files {
		content = strings.ReplaceAll(content, "$TOP", f.top)
		err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755)
		if target, link := strings.CutPrefix(content, "-> "); err == nil && link {
			err = os.Symlink(target, f.path(name))
		} else if err == nil {
			err = os.WriteFile(f.path(name), []byte(content), 0o644)
		}
		if err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f *fixture) load() *Set { return Load(f.Options) }

func (f *fixture) touch(s *Set, name string) []File { return s.Touched(f.path(name), nil) }

// wantTexts checks the first word of each file.
func wantTexts(t *testing.T, files []File, want string) {
	t.Helper()
	var got []string
	for _, file := range files {
		got = append(got, strings.Fields(file.Content)[0])
	}
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("loaded %q, want %q", strings.Join(got, " "), want)
	}
}

// wantProblems checks that there is one problem for each of want, in which it occurs.
func wantProblems(t *testing.T, s *Set, want ...string) {
	t.Helper()
	if !slices.EqualFunc(s.Problems(), want, func(p Problem, part string) bool {
		return strings.Contains(filepath.ToSlash(p.Path)+": "+p.What, part)
	}) {
		t.Errorf("problems are %q, want %q", s.Problems(), want)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
