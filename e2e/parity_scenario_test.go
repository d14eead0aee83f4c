package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// A hookCase is a configuration, a model's calls, and what must be seen.
type hookCase struct {
	name   string
	given  string // see parityWorld.given
	hooks  []parityHook
	model  []mt.Reply // then "done"
	side   string     // the answer to a prompt hook
	before func(w *parityWorld)
	want   []fact
	// claude replaces want for Claude Code, for the reason why.
	claude []fact
	why    difference
}

// A fact checks one thing about a run that has ended.
type fact func(w *parityWorld, e ending)

func checkHooks(t *testing.T, cases []hookCase) {
	t.Parallel()
	for i, c := range cases {
		t.Run(caseName(i, c.name), func(t *testing.T) {
			w := newParityWorld(t, c.side, c.model...)
			w.given(c.given)
			for _, h := range c.hooks {
				w.addHook(h)
			}
			if c.before != nil {
				c.before(w)
			}
			w.save()
			e := w.prompt("-p", "go")
			facts := c.want
			if c.why != "" && claudeCode() != "" {
				facts = c.claude
			}
			for _, check := range facts {
				check(w, e)
			}
			if t.Failed() {
				t.Logf("exit code %d\nstdout: %.300s\nstderr: %s", e.code, e.Result, e.stderr)
			}
		})
	}
}

// on is a command hook.
func on(event, command string) parityHook {
	return parityHook{event: event, handler: object{"type": "command", "command": command}}
}

// handling is a hook of any type.
func handling(event string, handler object) parityHook {
	return parityHook{event: event, handler: handler}
}

func (h parityHook) matching(matcher string) parityHook { h.matcher = matcher; return h }

func (h parityHook) in(layer string) parityHook { h.layer = layer; return h }

func (h parityHook) with(key string, value any) parityHook { h.handler[key] = value; return h }

// printing is shell text that prints JSON.
func printing(output string) string { return "printf '%s' '" + output + "'" }

func specificOutput(event, members string) string {
	return `{"hookSpecificOutput":{"hookEventName":"` + event + `",` + members + `}}`
}

// answering is a hook that prints these members of hookSpecificOutput.
func answering(event, members string) parityHook {
	return on(event, printing(specificOutput(event, members)))
}

// marking is a hook that leaves a mark for marked.
func marking(event, mark string) parityHook { return on(event, "echo "+mark+" >>'<top>/log/marks'") }

// runningCommands is a model that makes one Bash call in each reply.
func runningCommands(commands ...string) []mt.Reply {
	var replies []mt.Reply
	for _, command := range commands {
		replies = append(replies, calls(bash(command)))
	}
	return replies
}

// httpHook adds a PreToolUse hook whose server logs what it gets.
func httpHook(status int, body string) func(*parityWorld) {
	return func(w *parityWorld) {
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			input, _ := io.ReadAll(r.Body)
			w.write("../log/"+preTool, string(input))
			w.write("../log/header", r.Header.Get("X-Values"))
			out.WriteHeader(status)
			_, _ = io.WriteString(out, body)
		}))
		w.t.Cleanup(server.Close)
		w.addHook(handling(preTool, object{
			"type": "http", "url": server.URL, "headers": object{"X-Values": "[$TOOL][${OUT}]"}, "allowedEnvVars": []string{"TOOL"},
		}))
	}
}

func prompting(event string) parityHook {
	return handling(event, object{"type": "prompt", "prompt": "hook-prompt $ARGUMENTS"})
}

// marked lists all the marks that hooks left, sorted.
func marked(marks ...string) fact {
	return func(w *parityWorld, _ ending) {
		equal(w.t, strings.Join(strings.Fields(w.sh("touch ../log/marks; LC_ALL=C sort ../log/marks")), " "), w.expand(strings.Join(marks, " ")))
	}
}

// ran lists all the command lines that reached the stubs.
func ran(lines ...string) fact {
	return func(w *parityWorld, _ ending) {
		equal(w.t, strings.TrimSpace(w.read("../ran")), strings.Join(lines, "\n"))
	}
}

func fileHolds(name, content string) fact {
	return func(w *parityWorld, _ ending) { want(w.t, w.read(name), content) }
}

// conversation is all that the last request told the model, its own turns apart.
func (w *parityWorld) conversation() string {
	requests := w.requests()
	if len(requests) == 0 {
		return ""
	}
	var parts []string
	for _, turn := range requests[len(requests)-1].Turns {
		if turn.Role == "user" {
			parts = append(append(parts, turn.Text), turn.System...)
			for _, r := range turn.Results {
				parts = append(parts, r.Text)
			}
		}
	}
	return strings.Join(parts, "\n")
}

func told(words ...string) fact {
	return func(w *parityWorld, _ ending) { want(w.t, w.conversation(), words...) }
}

func notTold(words ...string) fact {
	return func(w *parityWorld, _ ending) { wantNot(w.t, w.conversation(), words...) }
}

// requested counts the conversation's requests.
func requested(n int) fact {
	return func(w *parityWorld, _ ending) {
		if got := len(w.requests()); got != n {
			w.t.Errorf("%d requests, want %d", got, n)
		}
	}
}

// succeeded checks that the run ended well, and the whole of its result.
func succeeded(result string) fact {
	return func(w *parityWorld, e ending) {
		equal(w.t, []any{e.code, e.IsError, e.Result}, []any{0, false, result})
	}
}

func exited(code int) fact {
	return func(w *parityWorld, e ending) { equal(w.t, e.code, code) }
}

// shown checks what the person gets, on either stream.
func shown(words ...string) fact {
	return func(w *parityWorld, e ending) { want(w.t, e.stdout+e.stderr, words...) }
}

func refusals(n int) fact {
	return func(w *parityWorld, e ending) { equal(w.t, len(e.Denials), n) }
}

func sideCallHolds(words ...string) fact {
	return func(w *parityWorld, _ ending) {
		var text strings.Builder
		for _, r := range w.server.Requests() {
			if len(r.Tools) == 0 {
				text.WriteString(userText(r))
			}
		}
		want(w.t, text.String(), words...)
	}
}

// resumed goes on with the session, and checks the facts after that.
func resumed(then ...fact) fact {
	return func(w *parityWorld, e ending) {
		args := []string{"--resume", e.SessionID, "-p"}
		if e.Deferred == nil {
			args = append(args, "again")
		}
		e = w.prompt(args...)
		for _, check := range then {
			check(w, e)
		}
	}
}

func deferred(command string) fact {
	return func(w *parityWorld, e ending) {
		equal(w.t, []any{e.StopReason, e.Deferred["name"], e.Deferred["input"]}, []any{"tool_deferred", "Bash", object{"command": command}})
	}
}

// fired checks the inputs of an event's logging hook, one string for each. A
// string holds conditions joined by ", ": "a.0.b=text" for a value, "a~text"
// for part of one, "a" for a member that is there and "!a" for one that is not.
func fired(event string, inputs ...string) fact {
	return func(w *parityWorld, _ ending) {
		got := w.logged(event)
		if len(got) != len(inputs) {
			w.t.Errorf("%s fired %d times, want %d: %v", event, len(got), len(inputs), got)
			return
		}
		for i, input := range got {
			for condition := range strings.SplitSeq(w.expand(cmp.Or(inputs[i], "hook_event_name="+event)), ", ") {
				if !satisfies(input, condition) {
					data, _ := json.Marshal(input)
					w.t.Errorf("%s input %d: not %s in %s", event, i, condition, data)
				}
			}
		}
	}
}

func satisfies(input object, condition string) bool {
	if path, value, ok := strings.Cut(condition, "="); ok {
		return fmt.Sprint(memberAt(input, path)) == value
	}
	if path, part, ok := strings.Cut(condition, "~"); ok {
		return strings.Contains(fmt.Sprint(memberAt(input, path)), part)
	}
	path, absent := strings.CutPrefix(condition, "!")
	return (memberAt(input, path) == nil) == absent
}

func memberAt(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		members, _ := value.(object)
		if list, ok := value.([]any); ok {
			members = object{}
			for i, item := range list {
				members[fmt.Sprint(i)] = item
			}
		}
		value = members[key]
	}
	return value
}
