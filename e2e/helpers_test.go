package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	mt "goppi/internal/model/modeltest"
)

// hangLimit turns a hang into a failure. No test depends on how long things take.
const hangLimit = time.Minute

type object = map[string]any

var done = mt.Reply{Text: "done"}

func call(name string, input object) mt.Call {
	data, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	return mt.Call{Name: name, Input: string(data)}
}

func bash(command string) mt.Call { return call("Bash", object{"command": command}) }

func read(path string) mt.Call { return call("Read", object{"file_path": path}) }

func write(path, content string) mt.Call {
	return call("Write", object{"file_path": path, "content": content})
}

func edit(path, old, replacement string) mt.Call {
	return call("Edit", object{"file_path": path, "old_string": old, "new_string": replacement})
}

func calls(list ...mt.Call) mt.Reply { return mt.Reply{Thinking: "Let me see.", Calls: list} }

// failure is an error that may be retried at once.
func failure(status int, message string) mt.Reply {
	return mt.Reply{Error: &mt.Error{Status: status, Message: message, Header: http.Header{"Retry-After-Ms": {"1"}}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func want(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.3000s", part, text)
		}
	}
}

func wantNot(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in: %.6000s", part, text)
		}
	}
}

func toolNames(r *mt.Request) []string {
	var names []string
	for _, t := range r.Tools {
		names = append(names, t.Name)
	}
	return names
}

func userText(r *mt.Request) string {
	var text strings.Builder
	for _, turn := range r.Turns {
		if turn.Role == "user" {
			text.WriteString(turn.Text + "\n")
		}
	}
	return text.String()
}

// A lifeline is a named pipe that commands hold open, so that a test can wait
// for them to start and to be gone without polling.
type lifeline struct {
	t        *testing.T
	path     string
	pipe     *os.File
	keepOpen *os.File
}

func (w *world) lifeline() *lifeline {
	w.t.Helper()
	l := &lifeline{t: w.t, path: strings.TrimSpace(w.sh(`f=$(mktemp -u); mkfifo "$f"; echo "$f"`))}
	var err error
	l.keepOpen, err = os.OpenFile(l.path, os.O_RDWR, 0)
	must(w.t, err)
	l.pipe, err = os.Open(l.path)
	must(w.t, err)
	w.t.Cleanup(func() { _, _ = l.pipe.Close(), l.keepOpen.Close() })
	return l
}

// hold is shell text after which the shell and all its children hold the line.
func (l *lifeline) hold() string { return "exec 9>" + l.path + "; " }

// signal is shell text that lets awaitSignal return.
func (l *lifeline) signal() string { return "echo >&9; " }

func (l *lifeline) awaitSignal() {
	l.t.Helper()
	l.await("the command's signal", func() { _, _ = bufio.NewReader(l.pipe).ReadString('\n') })
}

func (l *lifeline) awaitAllGone() {
	l.t.Helper()
	_ = l.keepOpen.Close()
	l.await("the end of all commands", func() { _, _ = io.Copy(io.Discard, l.pipe) })
}

func (l *lifeline) await(what string, block func()) {
	l.t.Helper()
	returned := make(chan struct{})
	go func() {
		block()
		close(returned)
	}()
	await(l.t, what, returned)
}

func await(t *testing.T, what string, event <-chan struct{}) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(hangLimit):
		t.Errorf("%s never came", what)
	}
}
