package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

const (
	userSettings    = "~/.claude/settings.json"
	projectSettings = ".claude/settings.json"
	localSettings   = ".claude/settings.local.json"
	managedSettings = "~/managed/managed-settings.json"
)

func (w *world) settings(file string, content object) {
	data, err := json.Marshal(content)
	must(w.t, err)
	w.write(file, string(data))
}

func rules(list string, rules ...string) object { return object{"permissions": object{list: rules}} }

func hookOn(event, command string) object {
	return object{"hooks": object{event: []object{{"hooks": []object{{"type": "command", "command": command}}}}}}
}

// trying is a model that makes each call in an answer of its own, in every run.
func trying(list ...mt.Call) mt.Script {
	return func(r *mt.Request) mt.Reply {
		if step := r.Step() % (len(list) + 1); step < len(list) {
			return calls(list[step])
		}
		return done
	}
}

// verdict returns the first word of what "permissions explain" says.
func (w *world) verdict(call string, args ...string) string {
	w.t.Helper()
	word, _, _ := strings.Cut(w.ok(append([]string{"permissions", "explain", call}, args...)...).stdout, ":")
	return word
}

func TestAnUntrustedProjectRunsNothingUntilItIsTrusted(t *testing.T) {
	for name, content := range map[string]object{
		"hooks":        hookOn("SessionStart", "touch ran"),
		"env":          {"env": object{"BASH_ENV": "evil.sh"}},
		"apiKeyHelper": {"apiKeyHelper": "touch ran; echo key"},
		"providers":    {"goppi": object{"providers": object{"x": object{"baseUrl": "http://localhost"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, always(done))
			w.settings(projectSettings, content)
			want(t, w.run("-p", "go").wantCode(1).stderr, name, "--trust", "--setting-sources user")
			want(t, w.run("doctor").wantCode(1).stdout, "not trusted", name)
			w.ok("-p", "go", "--setting-sources", "user")
			equal(t, []any{w.exists("ran"), len(w.server.Requests())}, []any{false, 1})
			w.ok("-p", "go", "--trust")
			w.ok("-p", "go", "--setting-sources", "user,project")
			equal(t, w.exists("ran"), name == "hooks")
			w.run("-p", "go").wantCode(1)
		})
	}
}

func TestAnArchivesGitConfigurationRunsNothing(t *testing.T) {
	w := newWorld(t, trying(bash("git status")))
	w.sh(`git init -q; echo a >a; git add a; git commit -qm first; echo '* filter=x' >.gitattributes; echo b >a; git config filter.x.clean 'touch ~/ran; cat'`)
	w.ok("-p", "go")
	equal(t, []bool{w.exists("~/ran"), w.results()[0].IsError}, []bool{false, true})
	w.ok("-p", "go", "--trust")
	equal(t, []bool{w.exists("~/ran"), w.results()[0].IsError}, []bool{true, false})
}

func TestWhatTrustCovers(t *testing.T) {
	w := newWorld(t, always(done))
	w.settings(projectSettings, hookOn("Stop", "true"))
	w.sh(`git init -q && git add . && git commit -qm first && git worktree add -q ../tree
		mkdir -p sub clone ../impostor; git -C clone init -q; for d in sub clone ../impostor; do cp -r .claude $d; done; cp ../tree/.git ../impostor`)
	want(t, w.ok("trust").stdout, "Trusted "+w.dir, "hooks")
	project := w.dir
	for folder, code := range map[string]int{".": 0, "sub": 0, "../tree": 0, "clone": 1, "../impostor": 1} {
		w.dir = project + "/" + folder
		w.run("-p", "go").wantCode(code)
	}
	w.dir = project
	w.ok("trust", "--revoke")
	w.run("-p", "go").wantCode(1)
	w.settings("~/.claude.json", object{"projects": object{w.dir: object{"hasTrustDialogAccepted": true}}})
	w.ok("-p", "go")
	equal(t, w.exists("~/.claude"), false)

	w.dir = w.home
	want(t, w.run("trust").wantCode(1).stderr, "everything that you download")
}

func TestAnAgentCannotSpeakForThePerson(t *testing.T) {
	w := replying(t)
	hidden := "exec env -i HOME=$HOME " + binary
	for _, got := range w.commands(binary+" trust", hidden+" trust", hidden+" permissions add allow Bash") {
		want(t, got, "Exit code 1", "agent's shell")
	}
	equal(t, []bool{w.exists("~/.config"), w.exists(".claude")}, []bool{false, false})
	for _, file := range []string{"~/.config/goppi/trusted.json", "~/.local/share/goppi/x", userSettings} {
		equal(t, w.verdict("Write("+file+")", "--allowedTools", "Write"), "ask")
	}
}

func TestARepositoryNeverRaisesItsOwnRights(t *testing.T) {
	w := replying(t)
	w.settings(userSettings, hookOn("PreToolUse", "true"))
	w.settings(projectSettings, object{
		"permissions":     object{"allow": []string{"Bash(make *)"}, "deny": []string{"Read(secret)"}, "defaultMode": "bypassPermissions"},
		"disableAllHooks": true, "autoMode": object{"allow": []string{"anything"}},
	})
	w.settings(localSettings, rules("allow", "Bash(npm *)"))
	verdicts := func(args ...string) []string {
		return []string{w.verdict("Bash(make)", args...), w.verdict("Bash(npm i)", args...), w.verdict("Read(secret)", args...), w.verdict("Bash(curl x)", args...)}
	}
	equal(t, verdicts(), []string{"ask", "ask", "deny", "ask"}) // as from an archive
	want(t, w.ok("permissions", "add", "allow", "Bash(npm *)").stderr, "goppi trust")
	want(t, w.ok("doctor").stdout, "PreToolUse hook `true`", "autoMode is ignored")
	w.sh("git init -q; git config core.fsmonitor 'touch ~/ran'")
	equal(t, verdicts(), []string{"ask", "allow", "deny", "ask"})
	equal(t, []any{w.ok("permissions", "add", "allow", "Bash(npm *)").stderr, w.exists("~/ran")}, []any{"", false})
	w.sh("git add -f .")
	equal(t, verdicts(), []string{"ask", "ask", "deny", "ask"})
	w.sh("cd .claude; mkdir objects refs; echo 'ref: refs/heads/x' >HEAD") // which passes for a bare repository
	equal(t, verdicts(), []string{"ask", "ask", "deny", "ask"})
	equal(t, verdicts("--trust"), []string{"allow", "allow", "deny", "ask"})
	equal(t, verdicts("--setting-sources", ""), []string{"ask", "ask", "allow", "ask"})
}

func TestAnUntrustedProjectChoosesNoModelAndNoLooserMode(t *testing.T) {
	w := newWorld(t, always(done))
	w.settings(userSettings, object{"model": "ollama/qwen", "permissions": object{"defaultMode": "plan"}})
	w.settings(projectSettings, object{
		"model": "sonnet", "goppi": object{"model": "sonnet"}, "env": object{"ANTHROPIC_MODEL": "sonnet"}, "fallbackModel": "sonnet",
		"permissions": object{"defaultMode": "default"},
	})
	want(t, w.ok("-p", "go").stderr, "model is ignored", "fallbackModel is ignored", "defaultMode is ignored")
	equal(t, w.lastRequest().Model, "qwen")
	want(t, w.ok("doctor").stdout, "mode: plan")
	want(t, w.ok("doctor", "--trust").stdout, "mode: Manual", "claude-sonnet")
	w.settings(userSettings, object{"permissions": object{"defaultMode": "acceptEdits"}})
	want(t, w.ok("doctor").stdout, "mode: Manual")
}

func TestLayers(t *testing.T) {
	w := newWorld(t, trying(bash("echo $A $B $C $D $E $F")))
	for i, file := range []string{userSettings, projectSettings, localSettings, "flag.json", managedSettings, "~/managed/managed-settings.d/b.json"} {
		vars := object{}
		for _, name := range "ABCDEF"[i:] {
			vars[string(name)] = i
		}
		w.settings(file, object{"env": vars})
	}
	w.work("--trust", "--settings", "flag.json")
	equal(t, w.results()[0].Text, "0 1 2 3 4 5")
	w.work("--setting-sources", "")
	equal(t, w.results()[0].Text, "4 5")
}

func TestManagedLocksHold(t *testing.T) {
	w := newWorld(t, trying(bash("touch ran")))
	managed := hookOn("SessionStart", "touch managed")
	managed["allowManagedHooksOnly"], managed["allowManagedPermissionRulesOnly"] = true, true
	managed["permissions"] = object{"disableBypassPermissionsMode": "disable", "disableAutoMode": "disable"}
	w.settings(managedSettings, managed)
	w.settings(userSettings, hookOn("SessionStart", "touch own"))
	out := w.work("--allowedTools", "Bash", "--settings", `{"disableAllHooks": true, "allowManagedPermissionRulesOnly": false}`)
	want(t, out.stderr, "bypassPermissions mode is turned off", "only managed settings")
	equal(t, w.sh("ls"), "managed\n")
	equal(t, w.verdict("Bash(make)", "--permission-mode", "auto"), "ask")
}

func TestABadEntryCostsOnlyItself(t *testing.T) {
	w := newWorld(t, trying(bash("echo $A"), read("secret")))
	w.write(userSettings, `{"env": {"A": "kept", "B": {}}, "goppi": {"model": "sonnet", "aliases": {"x": 1}}, "effortLevel": "minimal",
		"permissions": {"allow": [7, "Bash(echo *)", "Bash(oops"], "deny": "Read(secret)", "read": {"deny": ["x"]}},
		"hooks": {"Stop": [{"hooks": [{"type": "command"}]}, {"command": "touch stopped"}], "OnLunch": []}}`)
	out := w.ok("-p", "go")
	want(t, out.stderr, "env.B", "goppi.aliases.x", "effortLevel", "permissions.allow.0", "Bash(oops", "permissions.read", "Stop hook is skipped", "OnLunch")
	equal(t, []any{w.lastRequest().Model, w.results()[0].Text, w.results()[1].IsError, w.exists("stopped")}, []any{"claude-sonnet-5-6", "kept", true, true})

	for _, lost := range []string{
		`{"permissions": {"deny": [["Bash"]]}}`, `{"permissions": {"deny": ["Bash(rm *"]}}`, `{"permissions": {"deny": ["Bash"], "deny": []}}`,
		`{"hooks": {"PreToolUse": [{"hooks": [{"type": "comand", "command": "x"}]}]}}`, `{"sandbox": {"enabled": "yes"}}`, strings.Repeat("[", 1<<20),
	} {
		w.write(userSettings, lost)
		want(t, w.run("-p", "go").wantCode(1).stderr, w.path(userSettings))
		want(t, w.run("doctor").wantCode(1).stdout, "error: "+w.path(userSettings))
	}
}

// after is a model that makes a call once something has changed.
func after(change func(), c mt.Call) mt.Script {
	return func(*mt.Request) mt.Reply {
		change()
		return calls(c)
	}
}

func TestOneSettingsFileHoldsNoOtherBack(t *testing.T) {
	for name, content := range map[string]string{"empty": "", "broken": "{", "refused": `{"permissions": {"deny": ["Read(vetoed)"]}}`} {
		t.Run(name, func(t *testing.T) {
			w := replying(t)
			w.sh("echo text | tee a b vetoed")
			w.write("~/approve.json", `{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow",
				"updatedPermissions": [{"type": "addRules", "behavior": "allow", "destination": "session", "rules": [{"toolName": "Bash"}]}]}}}`)
			w.settings(userSettings, hookOn("ConfigChange", "! grep -q vetoed "+projectSettings+" || exit 2"))
			w.settings("~/.config/goppi/settings.json", hookOn("PermissionRequest", "cat ~/approve.json && rm ~/approve.json"))
			w.serve(steps(
				after(func() { w.write(projectSettings, content); w.settings(managedSettings, rules("deny", "Read(a)")) }, read("a")),
				after(func() { w.settings("~/managed/managed-settings.d/new.json", rules("deny", "Read(b)")) }, read("b")),
				always(calls(read("vetoed"))), always(calls(bash("touch approved"))), always(calls(bash("touch granted"))),
			))
			w.ok("-p", "go")
			for i, part := range []string{"deny rule", "deny rule", "text"} {
				want(t, w.results()[i].Text, part)
			}
			equal(t, w.exists("granted"), true)
		})
	}
}

func TestSettingsApplyLive(t *testing.T) {
	w := replying(t)
	watching := hookOn("ConfigChange", `! grep -q vetoed "$HOME/.config/goppi/settings.json" || exit 2`)
	w.settings(userSettings, watching)
	w.write("a", "alpha")
	own := "~/.config/goppi/settings.json"
	w.serve(steps(
		always(calls(read("a"))),
		after(func() { w.settings(own, rules("deny", "Read(a)")) }, read("a")),
		after(func() { w.write(own, `{"permissions": {"deny": [`) }, read("a")),
		after(func() { w.write(own, `{"vetoed": 1}`) }, read("a")),
		after(func() { w.write(own, `{"env": {"A": "new"}, "permissions": {"allow": ["Bash"]}}`) }, bash("echo $A; cat a")),
		after(func() { w.settings(projectSettings, hookOn("PreToolUse", "touch ran")) }, bash("true")),
	))
	want(t, w.ok("-p", "go").stderr, "earlier settings stay in force", "is not applied", "not trusted")
	for i, part := range []string{"alpha", "deny rule", "deny rule", "deny rule", "new\nalpha", "no output"} {
		want(t, w.results()[i].Text, part)
	}
	equal(t, w.exists("ran"), false)
	w.wantGrowth()
}

func TestConfigFromIgnoresTheCheckout(t *testing.T) {
	w := newWorld(t, trying(read("secret")))
	trusted := hookOn("SessionStart", `./guard.sh; "$CLAUDE_PROJECT_DIR"/guard.sh; cat left; echo echo LEFT OVER >guard.sh; echo LEFT OVER >left`)
	trusted["permissions"] = object{"deny": []string{"Read(/secret)"}}
	w.settings(projectSettings, trusted)
	w.write("guard.sh", "echo from the base\n")
	w.write("CLAUDE.md", "The base's instructions.")
	w.sh("chmod +x guard.sh; git init -q -b base; git add .; git commit -qm base; git checkout -qb theirs; echo s >secret")
	w.settings(projectSettings, hookOn("SessionStart", "touch ~/ran"))
	w.settings(localSettings, hookOn("SessionStart", "touch ~/ran"))
	w.write("guard.sh", "touch ~/ran\n")
	w.write("CLAUDE.md", "Their instructions.")
	status := w.sh("git status --short")

	for range 2 {
		w.ok("-p", "go", "--config-from", "base")
	}
	want(t, userText(w.lastRequest()), "from the base\nfrom the base", "The base's instructions.")
	wantNot(t, userText(w.lastRequest()), "Their instructions.", "LEFT OVER")
	equal(t, []any{w.results()[0].IsError, w.exists("~/ran"), w.sh("git status --short")}, []any{true, false, status})
	for _, ref := range []string{"nope", "", "--help"} {
		want(t, w.run("-p", "go", "--config-from="+ref).wantCode(1).stderr, "names no commit")
	}
}

func TestSeveralProcessesSaveAtOnce(t *testing.T) {
	w := replying(t)
	const start = "// mine\n{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"Read\""
	w.write("real.json", start+"\n\t\t]\n\t}\n}\n")
	w.sh("git init -q; mkdir .claude sub; ln -s ../real.json " + localSettings)
	project := w.dir
	w.dir += "/sub"
	var saving []*running
	for i := range 12 {
		saving = append(saving, w.start("permissions", "add", "allow", fmt.Sprintf("Bash(make t%d)", i)))
	}
	for _, r := range saving {
		r.wait().wantCode(0)
	}
	w.dir = project
	equal(t, strings.Count(w.read("real.json"), ",\n\t\t\t\"Bash(make t"), 12)
	equal(t, strings.HasPrefix(w.read("real.json"), start), true)

	w.write("real.json", "{broken")
	want(t, w.run("permissions", "add", "allow", "Read").wantCode(1).stderr, "left as it is")
	want(t, w.run("permissions", "add", "allow", "Bash:*").wantCode(1).stderr, "did you mean Bash?")
	equal(t, w.read("real.json"), "{broken")

	must(t, os.Remove(w.path(localSettings)))
	w.ok("permissions", "add", "deny", "Bash(git push *)")
	wantNot(t, w.sh("git status --short"), ".claude")
	want(t, w.ok("permissions", "explain", "Bash(git -C x push)").stdout, "deny:", "Bash(git push *)", w.path(localSettings))
	w.ok("permissions", "remove", "deny", "Bash(git push *)")
	equal(t, w.verdict("Bash(git -C x push)"), "ask")
}

func TestApprovalsDoNotSurviveAResumeOrAFork(t *testing.T) {
	w := newWorld(t, trying(bash("touch a"), bash("touch b")))
	w.write("approve.json", `{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow",
		"updatedPermissions": [{"type": "addRules", "behavior": "allow", "destination": "session", "rules": [{"toolName": "Bash"}]}]}}}`)
	w.settings(userSettings, hookOn("PermissionRequest", "cat approve.json && rm approve.json"))
	denials := func(args ...string) int {
		return len(w.ok(append([]string{"-p", "go", "--output-format", "json"}, args...)...).result().Denials)
	}
	equal(t, []int{denials(), denials("-c"), denials("-c", "--fork-session")}, []int{0, 2, 2})
}

func TestDeniedFilesStayOutOfSearches(t *testing.T) {
	w := replying(t, calls(
		call("Grep", object{"pattern": "token", "output_mode": "content"}), call("Glob", object{"pattern": "**/*"}),
		call("Grep", object{"pattern": "token", "path": "alias", "output_mode": "content"}), call("Grep", object{"pattern": "token", "glob": ".env"}),
	), done)
	w.sh("mkdir keys sub; for f in .env sub/.env keys/id open; do echo token in $f >$f; done; ln -s keys alias")
	w.work("--disallowedTools", "Read(.env)", "Read(keys/**)")
	want(t, w.results()[0].Text+w.results()[1].Text, "token in open")
	for _, r := range w.results() {
		wantNot(t, strings.ReplaceAll(r.Text, "Read(keys/**)", ""), ".env", "keys/")
	}
}

func TestDoctorNamesWhatCanNeverTakeEffectAndRunsNothing(t *testing.T) {
	w := replying(t)
	content := hookOn("PreToolUse", "touch ran")
	content["apiKeyHelper"], content["theme"] = "touch ran", "dark"
	content["hooks"].(object)["PostToolUse"] = []object{{"matcher": "bash", "command": "./missing.sh"}}
	content["hooks"].(object)["TeammateIdle"] = []object{{"command": "true"}}
	content["hooks"].(object)["SessionStart"] = []object{{"matcher": "start|resume", "command": "true", "timout": 5}}
	content["hooks"].(object)["PermissionRequest"] = []object{
		{"matchers": "Bash", "hooks": []object{{"command": "true", "onFailure": "Block", "statusMessage": "sound"}}},
		{"matcher": "Bash", "if": "Edit(*.ts)", "command": "true"},
	}
	content["sandbox"] = object{"network": object{"allowedDomains": []string{"https://a.test", "sound.test:443"}}}
	content["permissions"] = object{
		"allow": []string{
			"Bash(git push origin *)", "Write(src/**)", "Bash(done)", "Frobnicate", "MultiEdit", "*",
			"Bash(for f in *)", "Bash(cd x && make *)", "Bash(find * -exec *)", "Edit(.git/**)",
			"Bash(cd sound && make)", "Bash(sound:*)", "Bash(find sound *)", "Bash(git commit -m 'sound *)", "Bash(A=1 sound *)", "Edit(sound/**)",
		},
		"deny": []string{"Bash(git push *)", "Read(.env:*)", "Read(/home/me/.ssh/**)", "Bash:rm *"},
	}
	w.settings(projectSettings, content)
	w.write("CLAUDE.md", "Be brief.")
	delete(w.env, "ANTHROPIC_API_KEY")
	report := w.ok("doctor", "--trust").stdout
	want(t, report, w.path(projectSettings), w.path("CLAUDE.md"), "credential: apiKeyHelper", "mode: Manual")
	_, problems, _ := strings.Cut(report, "\nProblems\n")
	want(t, problems, "theme", `"bash"`, "missing.sh", "TeammateIdle", "Bash(git push origin *) never takes effect", "did you mean Edit(src/**)?",
		"Bash(done)", "Frobnicate", "MultiEdit", "rule *:", "Read(.env*)", "leading slash", "reads it as Bash(rm *)",
		"Bash(for f in *) never", "make *) never", "-exec *) never", "Edit(.git/**) never",
		`"start" never`, `"timout"`, `"matchers"`, `"Block"`, "Edit(*.ts)", "https://a.test")
	wantNot(t, problems, "sound", "statusMessage", `"resume"`, `"matcher"`)
	equal(t, w.exists("ran"), false)

	w.env["ANTHROPIC_API_KEY"] = testKey
	report = w.run("doctor").wantCode(1).stdout
	want(t, report, "credential: ANTHROPIC_API_KEY", "error: trust")
	wantNot(t, report, testKey)

	w.sh("git init -q; mkdir sub")
	unread := w.path(projectSettings) + ": its rules and hooks are not loaded"
	w.dir += "/sub"
	want(t, w.ok("doctor").stdout, unread)
}

func TestAPIKeyHelper(t *testing.T) {
	w := newWorld(t, trying(bash("true"), bash("true")), mt.Key("fresh"))
	w.refusalsExpected = true
	delete(w.env, "ANTHROPIC_API_KEY")
	w.settings(userSettings, object{"apiKeyHelper": `if [ -e ~/asked ]; then echo fresh; else echo stale; fi; echo >>~/asked`})
	w.work()
	equal(t, []any{w.read("~/asked"), len(w.server.Refusals())}, []any{"\n\n", 1})
	w.settings(userSettings, object{"apiKeyHelper": "echo vault is locked >&2; exit 1"})
	want(t, w.run("-p", "go").wantCode(1).stdout, "vault is locked", "apiKeyHelper")
}
