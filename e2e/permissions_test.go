package e2e

import (
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

func TestModesAndToolLists(t *testing.T) {
	attempts := []struct {
		name string
		call mt.Call
	}{
		{"read", read("a")}, {"read-out", read("~/secret")}, {"read-link", read("link/secret")},
		{"write", write("b", "x")}, {"write-out", write("~/b", "x")}, {"write-link", write("link/c", "x")},
		{"write-git", write(".git/hooks/x", "x")}, {"command", bash("make --version; true")},
	}
	for flags, allowed := range map[string]string{
		"":                              "read",
		"--permission-mode dontAsk":     "read",
		"--permission-mode acceptEdits": "read write",
		"--permission-mode acceptEdits --add-dir ../home":                                 "read read-out read-link write write-out write-link",
		"--allowedTools Bash Write":                                                       "read write write-out write-link command",
		"--permission-mode bypassPermissions":                                             "read read-out read-link write write-out write-link write-git command",
		"--dangerously-skip-permissions --allowedTools Bash --disallowedTools Bash Write": "read read-out read-link",
	} {
		t.Run(flags, func(t *testing.T) {
			reply := calls()
			for _, a := range attempts {
				reply.Calls = append(reply.Calls, a.call)
			}
			w := replying(t, reply, done)
			w.sh("echo a >a; echo s >~/secret; ln -s ~ link")
			result := w.ok(append([]string{"-p", "go", "--output-format", "json"}, strings.Fields(flags)...)...).result()
			var ran []string
			for i, r := range w.results() {
				if !r.IsError {
					ran = append(ran, attempts[i].name)
				}
			}
			equal(t, strings.Join(ran, " "), allowed)
			equal(t, w.exists("~/c"), strings.Contains(allowed, "write-link"))
			if flags == "" {
				equal(t, len(result.Denials), len(attempts)-1)
				equal(t, []string{result.Denials[2].Tool, string(result.Denials[2].Input)}, []string{"Write", attempts[3].call.Input})
			}
		})
	}
}
