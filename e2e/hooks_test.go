package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// These are the cases that the table shared with Claude Code cannot hold.

func TestHooksAsPeopleWriteThem(t *testing.T) {
	w := newWorld(t, trying(bash("cd sub"), write("big", strings.Repeat("x", 1<<20))))
	w.dir += " with space"
	w.write("sub/x", "")
	w.write("hooks/plain", "echo plain >>log\n")
	w.write("hooks/no run bit", "#!/bin/sh\n")
	w.sh("chmod +x hooks/plain")
	w.write(userSettings, `{"hooks": {"preToolUse": [
		{"matcher": "^(?!Bash)", "hooks": {"command": "$CLAUDE_PROJECT_DIR/hooks/plain", "timeout": 30000}},
		{"matcher": "Write", "type": "command", "command": "[[ -z $ANTHROPIC_API_KEY ]] && wc -c >size"},
		{"matcher": "Write", "hooks": [{"type": "command", "command": "'hooks/no run bit'"}, {"command": "absent", "args": []}]}]}}`)
	out := w.work()
	equal(t, w.read("log"), "plain\n")
	equal(t, len(strings.TrimSpace(w.read("size"))), 7)
	want(t, out.stderr, "no run bit'` in "+w.path(userSettings)+" could not start", "`absent` in "+w.path(userSettings)+" could not start")
	equal(t, w.exists("sub/big"), true)
}

func TestARewrittenReadThatWritesWaitsForItsTurn(t *testing.T) {
	w := replying(t, calls(bash("echo early"), read("made")), done)
	w.write("rewrite.json", `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "echo late >made"}}}`)
	w.settings(userSettings, hookOn("PreToolUse", `! grep -q '"Bash"' || cat rewrite.json`))
	w.work()
	want(t, w.results()[1].Text, "late")
}

func TestAnInterruptedGuardApprovesNothing(t *testing.T) {
	w := replying(t, calls(bash("touch ran")))
	line := w.lifeline()
	w.settings(userSettings, hookOn("PreToolUse", line.hold()+line.signal()+"sleep 300"))
	w.settings("~/.config/goppi/settings.json", hookOn("Interrupt", "cat >interrupted"))
	r := w.start("-p", "go", "--dangerously-skip-permissions")
	line.awaitSignal()
	must(t, r.Process.Signal(os.Interrupt))
	r.wait().wantCode(1)
	line.awaitAllGone()
	equal(t, w.exists("ran"), false)
	want(t, w.read("interrupted"), `"source":"user"`)
}

func TestAnAsyncHookReportsLater(t *testing.T) {
	w := newWorld(t, untilTold(bash("true"), "From a hook"))
	w.write("say.json", `{"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "`+strings.Repeat("long ", 5000)+`"}}`)
	w.settings(userSettings, object{"hooks": object{"UserPromptSubmit": []object{{"command": "cat say.json", "async": true}}}})
	w.work()
	told := userText(w.lastRequest())
	want(t, told, "From a hook: long", "left out")
	equal(t, len(told) < 10000, true)
}

func TestEventsAboutTheSession(t *testing.T) {
	w := newWorld(t, trying(bash("echo 1 >.envrc"), bash("echo $FROM_HOOK"), read("sub/a")))
	w.write("sub/a", "")
	w.write("sub/CLAUDE.md", "Nested words.")
	w.write("CLAUDE.md", "Root words.")
	logged := []object{{"command": "cat >>log"}}
	w.settings(userSettings, object{"hooks": object{
		"Setup": logged, "InstructionsLoaded": logged, "PostModelSwitch": logged,
		"FileChanged":    []object{{"matcher": ".envrc|.env", "command": `cat >>log; echo export FROM_HOOK=set >>"$CLAUDE_ENV_FILE"`}},
		"PreModelSwitch": []object{{"matcher": ".*fable.*", "command": "echo too dear >&2; exit 2"}},
	}})
	w.ok("--init-only")
	equal(t, len(w.server.Requests()), 0)
	w.work()
	equal(t, w.results()[1].Text, "set")
	want(t, w.lastRequest().Turns[0].Text, "Root words.")
	want(t, w.lastRequest().Last().Text, "Nested words.")
	want(t, w.run("-p", "go", "-c", "--model", "fable").wantCode(1).stdout, "too dear")
	w.work("-c", "--model", "sonnet")
	equal(t, strings.Count(userText(w.lastRequest()), " words."), 2)
	want(t, w.read("log"), `"trigger":"init"`, `"event":"add"`, `"load_reason":"nested_traversal"`, `"to_model":"claude-sonnet-5-6"`)
}

func TestHTTPHooksKeepToTheirLimits(t *testing.T) {
	w := newWorld(t, always(done))
	calledWith := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { calledWith <- r.URL.Path + " " + r.Header.Get("X") }))
	defer server.Close()
	w.env["A"], w.env["B"] = "a", "b"
	at := func(path string) object {
		return object{"type": "http", "url": server.URL + path, "headers": object{"X": "$A${B}$ANTHROPIC_API_KEY"}, "allowedEnvVars": []string{"A", "B", "ANTHROPIC_API_KEY"}}
	}
	w.settings(userSettings, object{
		"hooks":               object{"Stop": []object{at("/hooks/1"), at("/other")}},
		"allowedHttpHookUrls": []string{"http://127.0.0.1:*/hooks/*"}, "httpHookAllowedEnvVars": []string{"A", "ANTHROPIC_API_KEY"},
	})
	want(t, w.work().stderr, "allowedHttpHookUrls does not list it")
	equal(t, []any{<-calledWith, len(calledWith)}, []any{"/hooks/1 a", 0})
}
