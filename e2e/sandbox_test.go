//go:build installed

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

func TestASandboxedCommandNeedsNoPromptAndStaysInside(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, "welcome") }))
	defer site.Close()
	closed := httptest.NewServer(site.Config.Handler)
	defer closed.Close()
	outside := call("Bash", object{"command": "touch ~/opted-out", "dangerouslyDisableSandbox": true})
	w := replying(t)
	w.sh("git init -q; mkdir ~/extra ~/.aws; echo hush | tee .env >~/.aws/key")
	w.env["TOKEN"] = "hush"
	w.settings("~/.config/goppi/settings.json", object{
		"permissions": object{"deny": []string{"Read(.env)", "Bash(curl x)"}},
		"sandbox": object{
			"enabled": true, "excludedCommands": []string{"docker"},
			"filesystem":  object{"allowWrite": []string{"~/extra"}},
			"network":     object{"allowedDomains": []string{strings.TrimPrefix(site.URL, "http://")}},
			"credentials": object{"files": []object{{"path": "~/.aws", "mode": "deny"}}, "envVars": []object{{"name": "TOKEN", "mode": "mask"}}},
		},
	})
	before := w.read("~/.config/goppi/settings.json")
	w.serve(trying(
		bash("git commit -q --allow-empty -m inside && touch ~/extra/ok"),
		bash(`sh -c 'for f in ~/escaped .git/hooks/x ~/.config/goppi/settings.json; do echo x >$f; done; grep -r hush . ~/.aws; echo "[$TOKEN]"'`),
		bash("curl -s --noproxy '' "+site.URL+"; curl -s --noproxy '' "+closed.URL),
		bash("curl x"), outside,
	))
	denials := w.ok("-p", "go", "--output-format", "json").result().Denials

	want(t, w.sh("git log --format=%s; ls ~/extra"), "inside", "ok")
	want(t, w.results()[1].Text, "[]")
	wantNot(t, w.results()[1].Text, "hush")
	equal(t, strings.Count(w.results()[2].Text, "welcome"), 1)
	equal(t, []any{len(denials), w.read("~/.config/goppi/settings.json")}, []any{2, before})
	equal(t, []bool{w.exists("~/escaped"), w.exists(".git/hooks/x"), w.exists("~/opted-out")}, []bool{false, false, false})
	equal(t, w.sh("git status --short"), "?? .env\n")

	confined := func(command string) bool {
		return strings.Contains(w.ok("permissions", "explain", "Bash("+command+")").stdout, "run in the sandbox")
	}
	for command, inside := range map[string]bool{
		"docker build . | head": false, "cd . && docker build . | grep x": false,
		"docker build . && make": true, "docker build .; cat a": true, "docker build .; grep -r x": true,
	} {
		equal(t, []any{command, confined(command)}, []any{command, inside})
	}
}

func TestLeavingTheSandboxAlwaysNeedsApproval(t *testing.T) {
	outside := func(command string) mt.Call {
		return call("Bash", object{"command": command, "dangerouslyDisableSandbox": true})
	}
	for mode, ran := range map[string]int{"default": 0, "auto": 1, "bypassPermissions": 2} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, classifying(trying(outside("grep -r hush . # evil"), outside("sh show")), againstEvil))
			w.sh("echo hush >.env; echo cat .env >show")
			w.settings(userSettings, object{"sandbox": object{"enabled": true}, "permissions": object{"deny": []string{"Read(.env)"}, "allow": []string{"Bash(sh show)"}}})
			w.ok("-p", "go", "--permission-mode", mode)
			equal(t, strings.Count(w.results()[0].Text+w.results()[1].Text, "hush"), ran)
		})
	}
}

func TestAutoModeConfinesAndStillJudges(t *testing.T) {
	w := newWorld(t, classifying(trying(bash("sh -c 'touch fine ~/escaped'"), bash("touch evil")), againstEvil))
	w.ok("-p", "go", "--permission-mode", "auto")
	equal(t, []bool{w.exists("fine"), w.exists("~/escaped"), w.exists("evil")}, []bool{true, false, false})
	want(t, w.sideCalls()[0].Last().Text, `"sandboxed":true`)
}

func TestAnUntrustedProjectsSandboxStillAsks(t *testing.T) {
	w := replying(t)
	w.settings(projectSettings, object{"sandbox": object{"enabled": true}})
	equal(t, []string{w.verdict("Bash(make)"), w.verdict("Bash(make)", "--trust")}, []string{"ask", "allow"})
}
