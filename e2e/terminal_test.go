package e2e

import (
	"io"
	"os"
	"testing"

	"github.com/creack/pty"

	mt "goppi/internal/model/modeltest"
)

// startOnTerminal starts goppi with a terminal for stdout and stderr.
func (w *world) startOnTerminal(args ...string) (*os.File, *running) {
	w.t.Helper()
	screen, tty, err := pty.Open()
	must(w.t, err)
	w.t.Cleanup(func() { _ = screen.Close() })
	cmd := w.command(binary, args...)
	cmd.Stdout, cmd.Stderr = tty, tty
	r := w.launch(cmd)
	must(w.t, tty.Close())
	return screen, r
}

func TestProgressShowsOnATerminalAndObeysNoControlSequence(t *testing.T) {
	const attack = "\x1b]0;title\a"
	replies := []mt.Reply{calls(bash("echo '" + attack + "'; false")), {Text: "done " + attack}}
	w := replying(t, append(replies, replies...)...)
	screen, r := w.startOnTerminal("-p", "go", "--allowedTools", "Bash", "--model", "sonnet")
	shown, _ := io.ReadAll(screen) // a terminal ends with an error
	r.wait().wantCode(0)
	want(t, string(shown), "claude-sonnet-5-6, with the key in ANTHROPIC_API_KEY", "Bash(echo", "Exit code 1", `done \x1b]0;title`, "$0.0")
	wantNot(t, string(shown), "\x1b", "\a")

	piped := w.work()
	equal(t, []string{piped.stdout, piped.stderr}, []string{"done " + attack + "\n", ""})
}
