package e2e

import (
	"net/http"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

type (
	hookList = []parityHook
	facts    = []fact
)

const (
	preTool    = "PreToolUse"
	postTool   = "PostToolUse"
	permission = "PermissionRequest"

	hookAllows = `"permissionDecision":"allow"`
	hookAsks   = `"permissionDecision":"ask","permissionDecisionReason":"hook-reason"`
	hookDenies = `"permissionDecision":"deny","permissionDecisionReason":"hook-reason"`

	// The messages are put together by the shell, so that a report which
	// quotes the hook's command cannot be taken for its output.
	exitsOne = `echo hook-"stderr" >&2; exit 1`
	exitsTwo = `echo hook-"stderr" >&2; exit 2`
	// neverEnds waits for a writer that does not come.
	neverEnds = "mkfifo '<top>/log/never'; cat '<top>/log/never'"
	// firstTime lets the rest of a Stop hook run only once.
	firstTime = `grep -q '"stop_hook_active": *true' && exit; `
)

func TestParityHookSelection(t *testing.T) {
	makeA := runningCommands("make a")
	matchers := func(list ...string) (hooks hookList) {
		for i, matcher := range list {
			hooks = append(hooks, marking(preTool, string(rune('a'+i))).matching(matcher))
		}
		return hooks
	}
	ifCurl := hookList{logging(preTool).with("if", "Bash(curl *)")}
	checkHooks(t, []hookCase{
		{name: "matchers that match", hooks: matchers("", "*", "Bash", "Edit|Bash", "Edit, Bash", "^Ba", "as.", "^(?!Read)"), model: makeA,
			want: facts{marked("a", "b", "c", "d", "e", "f", "g", "h")}},
		{name: "matchers that do not", hooks: matchers("bash", "Bas", "Edit|Write", "^(?!Bash)", "Bash(make *)"), model: makeA,
			want: facts{marked(), succeeded("done")}},
		{name: "a broken matcher", hooks: matchers("("), model: makeA, want: facts{exited(1), requested(0), shown("regular expression")},
			why: guardNotLost, claude: facts{marked(), succeeded("done")}},
		{name: "an event without a subject ignores the matcher", hooks: hookList{marking("Stop", "a").matching("Nothing")},
			want: facts{marked("a")}},
		{name: "if tests each command", given: "allow Bash", hooks: ifCurl,
			model: runningCommands("make a", "curl b", "make && A=1 curl c", "echo $(curl d)", "echo curl e"),
			want:  facts{fired(preTool, "tool_input.command~curl b", "tool_input.command~curl c", "tool_input.command~curl d")}},
		{name: "if runs the hook when unsure", given: "allow Bash", hooks: ifCurl, model: runningCommands("$TOOL a"),
			want: facts{fired(preTool, "")}},
		{name: "if with a path", given: "acceptEdits", hooks: hookList{logging(postTool).with("if", "Write(*.go)"), marking(postTool, "a").with("if", "Edit(*.go)")},
			model: []mt.Reply{calls(write("src/new.go", "x"), write("new.md", "x"))},
			want:  facts{fired(postTool, "tool_input.file_path~new.go"), marked()}},
		{name: "if on another event never runs", hooks: hookList{marking("Stop", "a").with("if", "Bash")}, model: runningCommands("ls"),
			want: facts{marked(), succeeded("done")}},
		{name: "layers add up and a duplicate runs once",
			hooks: hookList{marking("Stop", "a"), marking("Stop", "a").in("project"), marking("Stop", "b").in("local"), marking("Stop", "c").in("flag")},
			want:  facts{marked("a", "b", "c")}},
		{name: "an unknown event spoils nothing", hooks: hookList{marking("BeforeLunch", "a"), marking("Stop", "b")},
			want: facts{marked("b")}},
		{name: "disableAllHooks", given: "set disableAllHooks true", hooks: hookList{marking("Stop", "a"), marking("Stop", "b").in("project")},
			want: facts{marked(), succeeded("done")}},
		{name: "disableAllHooks is overridden", given: "set disableAllHooks true + local:set disableAllHooks false", hooks: hookList{marking("Stop", "a")},
			want: facts{marked("a")}},
		{name: "untrusted hooks", given: "untrusted", hooks: hookList{marking("SessionStart", "a").in("project")},
			want: facts{marked(), requested(0), exited(1), shown("--trust", "--setting-sources")},
			why:  needsTrust, claude: facts{marked("a"), succeeded("done")}},
		{name: "untrusted env", given: `untrusted + allow Bash + project:set env {"TARGET":"theirs"}`, model: runningCommands("make $TARGET"),
			want: facts{ran(), requested(0), exited(1), shown("--trust")},
			why:  needsTrust, claude: facts{ran("make theirs")}},
		{name: "untrusted hooks left out", given: "untrusted + --setting-sources user", hooks: hookList{marking("Stop", "a").in("project"), marking("Stop", "b")},
			want: facts{marked("b"), succeeded("done")}},
		{name: "untrusted hooks named", given: "untrusted + --setting-sources project", hooks: hookList{marking("Stop", "a").in("project"), marking("Stop", "b")},
			want: facts{marked("a"), succeeded("done")}},
	})
}

func TestParityHookOutcomes(t *testing.T) {
	makeA := runningCommands("make a")
	passes := facts{ran("make a"), notTold("hook-stderr", "hook-stdout"), succeeded("done")}
	blocks := func(words ...string) facts { return facts{ran(), told(words...), refusals(1), succeeded("done")} }
	denial := printing(specificOutput(preTool, hookDenies))
	cases := []hookCase{
		{name: "exit 0 with text", hooks: hookList{on(preTool, "echo hook-stdout; echo hook-stderr >&2")}, want: passes},
		{name: "exit 1", hooks: hookList{on(preTool, exitsOne)}, want: passes},
		{name: "exit 2", hooks: hookList{on(preTool, exitsTwo)}, want: blocks("hook-stderr")},
		{name: "exit 2 in silence", hooks: hookList{on(preTool, "exit 2")}, want: blocks()},
		{name: "no such program", hooks: hookList{on(preTool, "./absent.sh")}, want: passes},
		{name: "deny at exit 0", hooks: hookList{on(preTool, denial)}, want: blocks("hook-reason")},
		{name: "deny at exit 1", hooks: hookList{on(preTool, denial+"; "+exitsOne)}, want: append(blocks("hook-reason"), notTold("hook-stderr"))},
		{name: "deny at exit 2", hooks: hookList{on(preTool, denial+"; "+exitsTwo)}, want: append(blocks("hook-reason"), notTold("hook-stderr"))},
		{name: "allow at exit 2", hooks: hookList{on(preTool, printing(specificOutput(preTool, hookAllows))+"; "+exitsTwo)}, want: blocks("hook-stderr")},
		{name: "text before the JSON", hooks: hookList{on(preTool, "echo hello; "+denial)}, want: passes},
		{name: "broken JSON", hooks: hookList{on(preTool, printing(`{"decision":block}`))}, want: passes},
		{name: "no hookEventName", hooks: hookList{on(preTool, printing(`{"hookSpecificOutput":{`+hookDenies+`}}`))}, want: blocks("hook-reason"),
			why: intentKept, claude: passes},
		{name: "another hookEventName", hooks: hookList{on(preTool, printing(specificOutput(postTool, hookDenies)))}, want: passes},
		{name: "old block", hooks: hookList{on(preTool, printing(`{"decision":"block","reason":"hook-reason"}`))}, want: blocks("hook-reason")},
		{name: "systemMessage is not for the model", hooks: hookList{on(preTool, printing(`{"systemMessage":"hook-stdout"}`))}, want: passes},
		{name: "continue false ends the turn", hooks: hookList{on(preTool, printing(`{"continue":false,"stopReason":"hook-reason"}`))},
			want: facts{ran(), requested(1), succeeded("")}, why: haltsAtOnce, claude: facts{ran("make a"), requested(1), succeeded("")}},
		{name: "time-out", hooks: hookList{on(preTool, denial+"; "+neverEnds).with("timeout", 0.2)}, want: passes},
		{name: "onFailure at a time-out", hooks: hookList{on(preTool, neverEnds).with("timeout", 0.2).with("onFailure", "block")}, want: blocks()},
		{name: "onFailure at exit 1", hooks: hookList{on(preTool, exitsOne).with("onFailure", "block")}, want: blocks("hook-stderr")},
		{name: "onFailure at broken JSON", hooks: hookList{on(preTool, printing("{oops}")).with("onFailure", "block")}, want: blocks()},
		{name: "async decides nothing", hooks: hookList{on(preTool, denial+"; exit 2").with("async", true)}, want: passes},
		{name: "async is not waited for", hooks: hookList{on(preTool, neverEnds).with("async", true)}, want: passes},
		{name: "args skip the shell", hooks: hookList{on(preTool, "npm").with("args", []string{"$HOME; *", "${CLAUDE_PROJECT_DIR}/x"})},
			want: facts{func(w *parityWorld, e ending) { ran("npm $HOME; * "+w.dir+"/x", "make a")(w, e) }}},
		{name: "http denies", before: httpHook(http.StatusOK, specificOutput(preTool, hookDenies)),
			want: append(blocks("hook-reason"), fired(preTool, "tool_input.command=make a"), fileHolds("../log/header", "[curl][]"))},
		{name: "http says nothing", before: httpHook(http.StatusOK, ""), want: append(facts{fired(preTool, "")}, passes...)},
		{name: "http fails", before: httpHook(http.StatusForbidden, specificOutput(preTool, hookDenies)), want: passes},
		{name: "prompt agrees", hooks: hookList{prompting(preTool)}, side: `{"ok":true}`,
			want: append(facts{sideCallHolds("hook-prompt", "make a")}, passes...)},
		{name: "prompt objects", hooks: hookList{prompting(preTool)}, side: `{"ok":false,"reason":"hook-reason"}`,
			want: facts{ran(), requested(1), exited(0)}},
		{name: "prompt objects with continueOnBlock", hooks: hookList{prompting(preTool).with("continueOnBlock", true)}, side: `{"ok":false,"reason":"hook-reason"}`,
			want: blocks("hook-reason")},
		{name: "prompt answers in prose", hooks: hookList{prompting(preTool)}, side: "No.", want: passes},
	}
	for i := range cases {
		cases[i].given, cases[i].model = "allow Bash(make *)", makeA
	}
	checkHooks(t, cases)
}

func TestParityHookDecisions(t *testing.T) {
	makeA, newFile := runningCommands("make a"), []mt.Reply{calls(write("new", "x"))}
	allowing, asking, denying := answering(preTool, hookAllows), answering(preTool, hookAsks), answering(preTool, hookDenies)
	const toCurl = `"updatedInput":{"command":"curl b"}`
	const addRule = `"updatedPermissions":[{"type":"addRules","behavior":"allow","rules":[{"toolName":"Bash","ruleContent":"make *"}],"destination":`
	deciding := func(members string) parityHook { return answering(permission, `"decision":{`+members+`}`) }
	prompted, unprompted := fired(permission, ""), fired(permission)
	// A hook's ask is meant for a person, so it fires no PermissionRequest.
	nobodyToAsk := facts{ran(), unprompted, refusals(1), told("hook-reason")}
	cases := []hookCase{
		{name: "allow", hooks: hookList{allowing}, want: facts{ran("make a"), unprompted}},
		{name: "old approve", hooks: hookList{on(preTool, printing(`{"decision":"approve"}`))}, want: facts{ran("make a")}},
		{name: "allow in dontAsk mode", given: "dontAsk", hooks: hookList{allowing}, want: facts{ran("make a")}},
		{name: "allow against a deny rule", given: "deny Bash(make *)", hooks: hookList{allowing}, want: facts{ran(), unprompted, refusals(1)}},
		{name: "allow against an ask rule", given: "ask Bash(make *)", hooks: hookList{allowing}, want: facts{ran(), prompted}},
		{name: "allow for a protected path", hooks: hookList{allowing}, model: []mt.Reply{calls(write(".npmrc", "x"))}, want: facts{refusals(1), prompted}},
		{name: "allow for a critical removal", hooks: hookList{allowing}, model: runningCommands("rm -rf <top>/project"), want: facts{ran(), prompted}},
		{name: "allow for a write in plan mode", given: "plan", hooks: hookList{allowing}, model: newFile, want: facts{refusals(1), unprompted},
			why: planHolds, claude: facts{refusals(1), prompted}},
		{name: "ask", given: "allow Bash", hooks: hookList{asking}, want: nobodyToAsk},
		{name: "ask in bypass mode", given: "bypassPermissions", hooks: hookList{asking}, want: nobodyToAsk},
		{name: "deny in bypass mode", given: "bypassPermissions", hooks: hookList{denying}, want: facts{ran(), unprompted, told("hook-reason")}},
		{name: "deny beats ask and allow", hooks: hookList{allowing, denying, asking}, want: facts{ran(), unprompted, told("hook-reason")}},
		{name: "ask beats allow", hooks: hookList{asking, allowing}, want: nobodyToAsk},
		{name: "ask is not for a hook to answer", hooks: hookList{asking, deciding(`"behavior":"allow"`)}, want: nobodyToAsk},
		{name: "updatedInput with allow", hooks: hookList{answering(preTool, hookAllows+","+toCurl), logging(postTool)},
			model: []mt.Reply{calls(call("Bash", object{"command": "make a", "description": "Build"}))},
			want:  facts{ran("curl b"), fired(postTool, "tool_input.command=curl b, !tool_input.description")}},
		{name: "updatedInput meets a deny rule", given: "deny Bash(curl *)", hooks: hookList{answering(preTool, hookAllows+","+toCurl)}, want: facts{ran(), refusals(1)}},
		{name: "updatedInput alone meets an allow rule", given: "allow Bash(curl *) + deny Bash(make *)", hooks: hookList{answering(preTool, toCurl)}, want: facts{ran("curl b")}},
		{name: "updatedInput alone loses an allow rule", given: "allow Bash(make *)", hooks: hookList{answering(preTool, toCurl)},
			want: facts{ran(), fired(permission, "tool_input.command=curl b")}},
		{name: "updatedInput that is invalid", hooks: hookList{answering(preTool, hookAllows+`,"updatedInput":{"other":1}`)}, want: facts{ran(), succeeded("done")}},
		{name: "defer", hooks: hookList{answering(preTool, `"permissionDecision":"defer"`), allowing},
			want: facts{ran(), requested(1), exited(0), deferred("make a")}},
		{name: "defer and resume", given: "allow Bash",
			hooks: hookList{logging(preTool), on(preTool, "mkdir '<top>/log/once' && "+printing(specificOutput(preTool, `"permissionDecision":"defer"`))+"; true")},
			want:  facts{ran(), resumed(ran("make a"), fired(preTool, "", ""), succeeded("done"))}},
		{name: "defer among several calls", given: "allow Bash", hooks: hookList{answering(preTool, `"permissionDecision":"defer"`).with("if", "Bash(make b)")},
			model: []mt.Reply{calls(bash("make a"), bash("make b"))}, want: facts{ran("make a"), requested(1), deferred("make b")}},
		{name: "request input", want: facts{fired(permission, "tool_name=Bash, tool_input.command=make a, !tool_use_id, permission_suggestions.0.type=addRules")}},
		{name: "request allowed", hooks: hookList{deciding(`"behavior":"allow"`)}, want: facts{ran("make a"), refusals(0)}},
		{name: "request from an ask rule allowed", given: "ask Bash(make *)", hooks: hookList{deciding(`"behavior":"allow"`)}, want: facts{ran("make a")}},
		{name: "request denied", hooks: hookList{deciding(`"behavior":"deny","message":"hook-reason"`)}, want: facts{ran(), told("hook-reason"), refusals(1), succeeded("done")}},
		{name: "request denied with interrupt", hooks: hookList{deciding(`"behavior":"deny","interrupt":true`)}, want: facts{ran(), requested(1), exited(1)}},
		{name: "request ignores exit 2", hooks: hookList{on(permission, exitsTwo), deciding(`"behavior":"allow"`)}, want: facts{ran("make a")}},
		{name: "request with updatedInput", hooks: hookList{deciding(`"behavior":"allow",` + toCurl)}, want: facts{ran("curl b")}},
		{name: "request with updatedInput meets a deny rule", given: "deny Bash(curl *)", hooks: hookList{deciding(`"behavior":"allow",` + toCurl)}, want: facts{ran(), refusals(1)}},
		{name: "request adds a rule for the session", hooks: hookList{deciding(`"behavior":"allow",` + addRule + `"session"}]`)},
			model: runningCommands("make a", "make b"), want: facts{ran("make a", "make b"), prompted}},
		{name: "request saves a rule", hooks: hookList{deciding(`"behavior":"allow",` + addRule + `"localSettings"}]`)},
			want: facts{fileHolds(".claude/settings.local.json", `"Bash(make *)"`)}},
		{name: "request sets the mode", hooks: hookList{deciding(`"behavior":"allow","updatedPermissions":[{"type":"setMode","mode":"acceptEdits","destination":"session"}]`)},
			model: append(runningCommands("make a"), newFile...), want: facts{fileHolds("new", "x"), prompted}},
	}
	for i := range cases {
		cases[i].hooks = append(cases[i].hooks, logging(permission))
		if cases[i].model == nil {
			cases[i].model = makeA
		}
	}
	checkHooks(t, cases)
}

func TestParityToolEvents(t *testing.T) {
	const failed, batch = "PostToolUseFailure", "PostToolBatch"
	const common = "session_id, transcript_path~.jsonl, cwd=<top>/project, permission_mode=default, tool_use_id, "
	makeA, failing := runningCommands("make a"), runningCommands("make a; exit 3")
	logs := hookList{logging(preTool), logging(postTool), logging(failed)}
	adding := func(event, text string) parityHook { return answering(event, `"additionalContext":"`+text+`"`) }
	block := printing(`{"decision":"block","reason":"hook-reason"}`)
	cases := []hookCase{
		{name: "input for Bash", hooks: logs, model: makeA, want: facts{
			fired(preTool, common+"hook_event_name=PreToolUse, tool_name=Bash, tool_input.command=make a"), fired(failed),
			fired(postTool, common+"tool_response.stdout=make a finished, tool_response.interrupted=false, duration_ms"),
		}},
		{name: "input for Write", given: "acceptEdits", hooks: logs, model: []mt.Reply{calls(write("new", "x"))}, want: facts{
			fired(preTool, "tool_input.file_path=<top>/project/new, tool_input.content=x, permission_mode=acceptEdits"),
			fired(postTool, "tool_input.file_path=<top>/project/new, tool_response.type=create"),
		}},
		{name: "input for a failure", hooks: logs, model: failing, want: facts{fired(postTool), fired(failed, common+"error~Exit code 3, is_interrupt=false")}},
		{name: "a denied call fires no Post event", given: "deny Bash(make *)", hooks: logs, model: makeA, want: facts{fired(preTool, ""), fired(postTool), fired(failed)}},
		{name: "an invalid call fires nothing", hooks: logs, model: []mt.Reply{calls(call("Bash", object{}))}, want: facts{fired(preTool), fired(postTool), fired(failed)}},
		{name: "large input that one hook never reads", given: "acceptEdits", hooks: hookList{on(preTool, "true"), logging(preTool)},
			model: []mt.Reply{calls(write("new", strings.Repeat("x", 100_000)+"end"))}, want: facts{fired(preTool, "tool_input.content~xend"), fileHolds("new", "xend")}},
		{name: "environment", given: `set env {"OURS":"value"}`, hooks: hookList{marking(preTool, "$CLAUDE_PROJECT_DIR $CLAUDECODE $OURS")}, model: makeA,
			want: facts{marked("<top>/project", "1", "value")}},
		{name: "folder after cd", hooks: hookList{marking(preTool, "$PWD").with("if", "Bash(make *)"), logging(preTool)}, model: runningCommands("cd src", "make a"),
			want: facts{marked("<top>/project"), fired(preTool, "cwd=<top>/project", "cwd=<top>/project/src")},
			why:  hooksFromRoot, claude: facts{marked("<top>/project/src"), fired(preTool, "cwd=<top>/project", "cwd=<top>/project/src")}},
		{name: "CwdChanged", model: runningCommands("cd src", "ls"), before: func(w *parityWorld) {
			// The hook may run in the background, so the turn's end waits for it.
			line := w.lifeline().path
			w.addHook(on("CwdChanged", "cat >'<top>/log/CwdChanged'; echo >"+line))
			w.addHook(on("Stop", "read signal <"+line).with("timeout", hangLimit.Seconds()))
		}, want: facts{fired("CwdChanged", "old_cwd=<top>/project, new_cwd=<top>/project/src")}},
		{name: "all contexts are kept", hooks: hookList{adding(preTool, "hook-one"), adding(preTool, "hook-two"), adding(postTool, "hook-three"), adding(batch, "hook-four")},
			model: makeA, want: facts{told("hook-one", "hook-two", "hook-three", "hook-four", "make a finished")}},
		{name: "context with a denial", hooks: hookList{answering(preTool, hookDenies+`,"additionalContext":"hook-context"`)}, model: makeA,
			want: facts{told("hook-reason", "hook-context")}},
		{name: "long context is cut", hooks: hookList{adding(postTool, "hook-start"+strings.Repeat(" x", 6000)+"hook-middle"+strings.Repeat(" x", 6000))}, model: makeA,
			want: facts{told("hook-start"), notTold("hook-middle")}},
		{name: "Post text is not sent", hooks: hookList{on(postTool, "echo hook-stdout")}, model: makeA, want: facts{notTold("hook-stdout"), succeeded("done")}},
		{name: "Post exit 2", hooks: hookList{on(postTool, exitsTwo)}, model: makeA, want: facts{told("hook-stderr", "make a finished"), succeeded("done")}},
		{name: "Post block", hooks: hookList{on(postTool, block)}, model: makeA, want: facts{told("hook-reason", "make a finished"), succeeded("done")}},
		{name: "Post continue false", hooks: hookList{on(postTool, printing(`{"continue":false}`)), logging("Stop")}, model: makeA,
			want: facts{ran("make a"), requested(1), succeeded(""), fired("Stop")}},
		{name: "updatedToolOutput", hooks: hookList{answering(postTool, `"updatedToolOutput":{"stdout":"hook-output","stderr":"","interrupted":false}`)}, model: makeA,
			want: facts{told("hook-output"), notTold("make a finished")}},
		{name: "updatedToolOutput of another shape", hooks: hookList{answering(postTool, `"updatedToolOutput":"hook-output"`)}, model: makeA,
			want: facts{told("hook-output"), notTold("make a finished")}, why: intentKept, claude: facts{notTold("hook-output"), told("make a finished")}},
		{name: "updatedMCPToolOutput spares built-in tools", hooks: hookList{answering(postTool, `"updatedMCPToolOutput":"hook-output"`)}, model: makeA,
			want: facts{notTold("hook-output"), told("make a finished")}},
		{name: "Failure context and exit 2", hooks: hookList{adding(failed, "hook-context"), on(failed, exitsTwo)}, model: failing,
			want: facts{told("hook-context", "hook-stderr", "make a finished"), succeeded("done")}},
		{name: "Batch input", given: "deny Bash(curl *)", hooks: hookList{logging(batch)}, model: []mt.Reply{calls(bash("make a"), read("a.txt"), bash("curl b"))},
			want: facts{fired(batch, "tool_calls.0.tool_input.command=make a, tool_calls.0.tool_use_id, tool_calls.1.tool_name=Read, tool_calls.1.tool_response~text of a.txt, tool_calls.2.tool_name=Bash")}},
		{name: "Batch exit 2", hooks: hookList{on(batch, exitsTwo)}, model: makeA, want: facts{ran("make a"), requested(1), succeeded("")}},
		{name: "Batch block", hooks: hookList{on(batch, block)}, model: makeA, want: facts{ran("make a"), requested(1), succeeded("")}},
	}
	for i := range cases {
		cases[i].given += " + allow Bash"
	}
	checkHooks(t, cases)
}

func TestParitySessionEvents(t *testing.T) {
	const start, submit, stop, end = "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"
	const context = `"additionalContext":"hook-context"`
	block := printing(`{"decision":"block","reason":"hook-reason"}`)
	checkHooks(t, []hookCase{
		{name: "inputs", hooks: hookList{logging(start), logging(submit), logging(stop), logging(end)}, want: facts{
			fired(start, "source=startup, session_id, transcript_path, cwd=<top>/project"), fired(submit, "prompt=go, permission_mode=default"),
			fired(stop, "stop_hook_active=false, last_assistant_message=done"), fired(end, "reason=other"),
		}},
		{name: "Start text and context", hooks: hookList{on(start, "echo hook-stdout"), answering(start, context)}, want: facts{told("hook-stdout", "hook-context")}},
		{name: "Start exit 2", hooks: hookList{on(start, exitsTwo)}, want: facts{notTold("hook-stderr"), succeeded("done")}},
		{name: "Start env file", given: "allow Bash", hooks: hookList{on(start, `echo export TARGET=ours >>"$CLAUDE_ENV_FILE"`)},
			model: runningCommands("make $TARGET"), want: facts{ran("make ours")}},
		{name: "Start on resume", hooks: hookList{logging(start), on(start, "echo hook-stdout").matching("resume")},
			want: facts{notTold("hook-stdout"), resumed(told("hook-stdout"), fired(start, "source=startup", "source=resume"))}},
		{name: "End matcher and exit 2", hooks: hookList{marking(end, "a").matching("other"), marking(end, "b").matching("clear"), on(end, exitsTwo)},
			want: facts{marked("a"), succeeded("done"), shown("hook-stderr")}},
		{name: "Submit text and context", hooks: hookList{on(submit, "echo hook-stdout"), answering(submit, context)}, want: facts{told("hook-stdout", "hook-context")}},
		{name: "Submit exit 1", hooks: hookList{on(submit, "echo hook-stdout; "+exitsOne)}, want: facts{notTold("hook-stdout", "hook-stderr"), succeeded("done")}},
		{name: "Submit exit 2", hooks: hookList{on(submit, exitsTwo), logging(stop)}, want: facts{requested(0), shown("hook-stderr"), exited(0), fired(stop)}},
		{name: "Submit block", hooks: hookList{on(submit, block)}, want: facts{requested(0), shown("hook-reason"), exited(0)}},
		{name: "Submit continue false", hooks: hookList{on(submit, printing(`{"continue":false,"stopReason":"hook-reason"}`))},
			want: facts{requested(0), shown("hook-reason"), exited(0)}},
		{name: "Stop block", hooks: hookList{on(stop, firstTime+block), logging(stop)},
			want: facts{requested(2), told("hook-reason"), fired(stop, "stop_hook_active=false", "stop_hook_active=true"), succeeded("done")}},
		{name: "Stop exit 2", hooks: hookList{on(stop, firstTime+exitsTwo)}, want: facts{requested(2), told("hook-stderr")}},
		{name: "Stop context", hooks: hookList{on(stop, firstTime+printing(specificOutput(stop, context)))}, want: facts{requested(2), told("hook-context")}},
		{name: "Stop block without a reason", hooks: hookList{on(stop, firstTime+printing(`{"decision":"block"}`))}, want: facts{requested(2)}},
		{name: "Stop continue false beats block", hooks: hookList{on(stop, block), on(stop, printing(`{"continue":false}`))}, want: facts{requested(1), succeeded("done")},
			why: answerKept, claude: facts{requested(1), succeeded("")}},
		{name: "Stop ignores onFailure", hooks: hookList{on(stop, exitsOne).with("onFailure", "block")}, want: facts{requested(1), succeeded("done")}},
		{name: "Stop cap", hooks: hookList{on(stop, block)}, want: facts{requested(9), succeeded("done")},
			why: answerKept, claude: facts{requested(9), succeeded("")}},
		{name: "Stop cap is reset by a call", given: `set env {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP":"2"}`, hooks: hookList{on(stop, block)},
			model: []mt.Reply{done, done, calls(read("a.txt"))}, want: facts{requested(6), exited(0)}},
		{name: "Stop prompt objects", given: `set env {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP":"1"}`, hooks: hookList{prompting(stop)}, side: `{"ok":false,"reason":"hook-reason"}`,
			want: facts{requested(2), told("hook-reason")}},
		{name: "Stop prompt finds it impossible", hooks: hookList{prompting(stop)}, side: `{"ok":false,"reason":"hook-reason","impossible":true}`,
			want: facts{requested(1), sideCallHolds("hook-prompt"), succeeded("done")}},
		{name: "StopFailure", hooks: hookList{logging("StopFailure"), logging(stop), logging(end)}, model: []mt.Reply{failure(http.StatusNotFound, "model: none")},
			want: facts{fired("StopFailure", "error=model_not_found"), fired(stop), fired(end, ""), exited(1)}},
	})
}
