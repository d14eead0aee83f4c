package file

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goppi/internal/base/codec"
	"goppi/internal/tool"
	"goppi/internal/tool/file/pdftext"
)

func TestMain(m *testing.M) {
	pdftext.ServeIfChild()
	m.Run()
}

type input = map[string]any

// A fixture is a session's file tools in an empty folder.
type fixture struct {
	*testing.T
	ws     *tool.Workspace
	limits Limits
}

func newFixture(t *testing.T) *fixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, ws: tool.NewWorkspace(root, t.TempDir())}
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) put(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.ws.Abs(name)), 0o755))
	f.must(os.WriteFile(f.ws.Abs(name), []byte(content), 0o644))
}

// call runs a tool as the pipeline would.
func (f *fixture) call(ctx context.Context, t *tool.Tool, in input) (tool.Result, error) {
	action, err := t.Prepare(codec.Encode(in))
	if err != nil {
		return tool.Result{}, err
	}
	result, err := action.Run(ctx)
	f.ws.Remember(result.Saw...)
	return result, err
}

func (f *fixture) read(name string, options input) (tool.Result, error) {
	in := input{"file_path": name}
	maps.Copy(in, options)
	return f.call(f.Context(), Read(f.ws, f.limits), in)
}

func (f *fixture) write(name, content string) (tool.Result, error) {
	return f.call(f.Context(), Write(f.ws), input{"file_path": name, "content": content})
}

func (f *fixture) edit(name, from, to string) (tool.Result, error) {
	return f.call(f.Context(), Edit(f.ws), input{"file_path": name, "old_string": from, "new_string": to})
}

func (f *fixture) ok(result tool.Result, err error) tool.Result {
	f.Helper()
	f.must(err)
	return result
}

func (f *fixture) text(result tool.Result, err error) string {
	f.Helper()
	return f.ok(result, err).Content.Text()
}

func (f *fixture) failure(result tool.Result, err error) string {
	f.Helper()
	if err == nil {
		f.Fatalf("no error, but %.200q", result.Content.Text())
	}
	return err.Error()
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got %.400q\nwant %.400q", got, want)
	}
}

func (f *fixture) contains(got string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.Errorf("%.600q lacks %q", got, part)
		}
	}
}

func (f *fixture) holds(name, want string) {
	f.Helper()
	got, err := os.ReadFile(f.ws.Abs(name))
	f.must(err)
	f.equal(string(got), want)
}
