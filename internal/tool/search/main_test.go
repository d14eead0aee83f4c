package search

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goppi/internal/base/codec"
	"goppi/internal/tool"
)

type (
	input = map[string]any
	tree  = map[string]string
)

// A fixture is a session's search tools in a folder of files.
type fixture struct {
	*testing.T
	ws     *tool.Workspace
	hidden func(string) bool
}

func newFixture(t *testing.T, files tree) *fixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, ws: tool.NewWorkspace(root, t.TempDir())}
	f.must(err)
	f.put(files)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) put(files tree) {
	f.Helper()
	for name, content := range files {
		f.must(os.MkdirAll(filepath.Dir(f.ws.Abs(name)), 0o755))
		f.must(os.WriteFile(f.ws.Abs(name), []byte(content), 0o644))
	}
}

func call(ctx context.Context, t *tool.Tool, in input) (tool.Result, error) {
	action, err := t.Prepare(codec.Encode(in))
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx)
}

// output returns what the model would read, be it a result or an error.
func (f *fixture) output(t *tool.Tool, in input) string {
	result, err := call(f.Context(), t, in)
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content.Text()
}

func (f *fixture) grep(in input) string { return f.output(Grep(f.ws, f.hidden), in) }

func (f *fixture) glob(in input) string { return f.output(Glob(f.ws, f.hidden), in) }

func (f *fixture) lines(got string, want ...string) {
	f.Helper()
	if want := strings.Join(want, "\n"); got != want {
		f.Errorf("got:\n%.2000s\nwant:\n%.2000s", got, want)
	}
}

func (f *fixture) contains(got, part string) {
	f.Helper()
	if !strings.Contains(got, part) {
		f.Errorf("%.600q lacks %q", got, part)
	}
}

// holdingX returns files that all match the pattern "x".
func holdingX(names ...string) tree {
	files := tree{}
	for _, name := range names {
		files[name] = "x\n"
	}
	return files
}
