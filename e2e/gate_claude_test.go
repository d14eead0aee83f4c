package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// Like the parity cases, this runs goppi unless it is given Claude Code.
func TestParityOfTheGateAsAHook(t *testing.T) {
	w := gated(t, always(approval), done)
	w.serve(func(r *mt.Request) mt.Reply {
		switch {
		case len(r.Tools) == 0:
			return approval
		case r.Step() == 0:
			return calls(dabble)
		case strings.Contains(r.Last().Text, "The work cannot end yet"):
			return calls(fix)
		}
		return mt.Reply{Text: "All tests pass."}
	})
	w.env["PATH"] = filepath.Dir(binary) + ":" + w.env["PATH"]
	w.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	w.ok("gate", "--init", "--check", suite)
	args := []string{"-p", "Mend the bug", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"}
	if claudeCode() != "" {
		w.launch(w.command(claudeCode(), args...)).wait().wantCode(0)
	} else {
		w.ok(append(args, "--trust")...)
	}
	equal(t, w.read("code"), "fixed\n")
	want(t, w.ok("stats").stdout, "1  verified", "1  failed_check")
}
