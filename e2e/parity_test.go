package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// The parity cases hold goppi to Claude Code's permission rules and hooks.
// They run goppi, unless GOPPI_PARITY_WITH names Claude Code's program:
//
//	GOPPI_PARITY_WITH=/path/to/claude go test ./e2e -run Parity
//
// Both runs must pass, so a case whose outcomes differ has to name the reason.
func claudeCode() string { return os.Getenv("GOPPI_PARITY_WITH") }

// A difference is a place where goppi departs from Claude Code on purpose.
type difference string

const (
	seesThrough     difference = "deny sees through paths, quoting, wrappers, sh -c and global flags"
	asksWhenUnsure  difference = "a command that might be a denied one is asked about"
	denyFirst       difference = "deny beats ask, however specific the ask rule"
	bothReadings    difference = "a deny with one leading slash also counts from the root"
	needsTrust      difference = "an untrusted folder's hooks and env stop the run"
	noSelfRaise     difference = "an untrusted folder cannot choose acceptEdits"
	hooksFromRoot   difference = "hooks run from the project's root"
	commentsLoad    difference = "settings with comments and trailing commas load"
	planHolds       difference = "plan mode holds whatever allow rules say"
	readsTheShell   difference = "a command is allowed when all that it does is, however it is written"
	intentKept      difference = "a miswritten rule or hook answer whose intent is plain takes effect"
	pathsReachShell difference = "rules on paths reach globs and redirections, ask rules too"
	linksFollowed   difference = "an edit through a link changes its target"
	emptyVariables  difference = "a removal is judged as if the environment's variables were empty"
	guardNotLost    difference = "a PreToolUse hook that cannot be loaded stops the run"
	haltsAtOnce     difference = "continue false keeps the call from running"
	answerKept      difference = "the last answer is the result, also when a hook ends the turn"
)

// parityFixture is the machine that every case starts from. The programs that
// could do harm are stubs, which only add their command line to ../ran.
const parityFixture = `set -e
top=${PWD%/*}
mkdir -p src/deep src/secrets secrets docs build empty .claude ../outside/sub ../bin ../tmp ../log ../flag ~/.claude ~/notes
for f in a.txt .env src/main.go src/.env src/deep/b.go src/secrets/key secrets/key secrets/public docs/guide.md build/out \
	../outside/file ../outside/sub/file ../flag/file ~/notes/todo ~/.claude/file; do
	echo "text of ${f##*/}" >$f
done
ln -s a.txt link-in; ln -s .env link-env; ln -s secrets link-secrets; ln -s src link-src
ln -s ../outside/file link-out; ln -s ../outside link-dir; ln -s ../project/a.txt ../outside/link-back
for p in stub make makeinfo npm npx curl sudo docker kubectl rm rmdir watch; do
	printf '#!/bin/sh\necho "%s $*" >>"%s/ran"\necho "%s $* finished"\n' $p "$top" $p >../bin/$p
done
chmod +x ../bin/*
echo "export PATH='$PATH'" >~/.bashrc
echo ". ~/.bashrc" >~/.bash_profile
git init -q --template= -b main
git add a.txt src docs
git commit -qm first
`

// A parityWorld is a world with the fixture, and a configuration in the making.
type parityWorld struct {
	*world
	top       string
	layers    map[string]object
	args      []string
	untrusted bool
}

// newParityWorld has a model that gives the replies in order and then says
// "done". A request without tools is a side call, which gets sideAnswer.
func newParityWorld(t *testing.T, sideAnswer string, replies ...mt.Reply) *parityWorld {
	t.Helper()
	w := &parityWorld{world: newWorld(t, nil), layers: map[string]object{}}
	w.top = filepath.Dir(w.dir)
	w.serve(func(r *mt.Request) mt.Reply {
		if len(r.Tools) == 0 {
			return mt.Reply{Text: cmp.Or(sideAnswer, "fine")}
		}
		if r.Step() >= len(replies) {
			return done
		}
		reply := replies[r.Step()]
		reply.Calls = nil
		for _, c := range replies[r.Step()].Calls {
			reply.Calls = append(reply.Calls, mt.Call{Name: c.Name, Input: w.expand(c.Input)})
		}
		return reply
	})
	w.env["PATH"] = w.top + "/bin:" + w.env["PATH"]
	w.env["TMPDIR"] = w.top + "/tmp"
	w.env["SHELL"] = "/bin/bash"
	// Removals below a variable stay in the fixture even without the stubs.
	w.env["OUT"] = w.path("build")
	w.env["TOOL"] = "curl"
	w.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	if claudeCode() != "" {
		w.env["IS_SANDBOX"] = "1" // or it refuses bypass mode to root
	}
	w.sh(parityFixture)
	return w
}

// expand fills in <top>, the folder that holds project, home and outside.
func (w *parityWorld) expand(text string) string {
	return strings.NewReplacer("<top>", w.top, `\u003ctop\u003e`, w.top).Replace(text)
}

// section returns the object at a path of keys in a layer, made if need be.
func (w *parityWorld) section(layer string, keys ...string) object {
	if w.layers[layer] == nil {
		w.layers[layer] = object{}
	}
	section := w.layers[layer]
	for _, key := range keys {
		if section[key] == nil {
			section[key] = object{}
		}
		section = section[key].(object)
	}
	return section
}

func appendTo(section object, key string, value any) {
	list, _ := section[key].([]any)
	section[key] = append(list, value)
}

// given applies clauses joined by " + ":
//
//	allow RULE, ask RULE, deny RULE, additionalDirectories PATH
//	set KEY.KEY JSON    any other setting
//	text TEXT           the whole settings file, as written
//	--flag VALUE
//	acceptEdits, plan, dontAsk, bypassPermissions
//	untrusted
//
// Settings go to the user's file, unless "project:", "local:" or "flag:" (a
// file for --settings) comes first.
func (w *parityWorld) given(clauses string) {
	w.t.Helper()
	for clause := range strings.SplitSeq(w.expand(clauses), " + ") {
		verb, rest, _ := strings.Cut(clause, " ")
		layer := "user"
		if before, after, ok := strings.Cut(verb, ":"); ok {
			layer, verb = before, after
		}
		switch verb {
		case "":
		case "allow", "ask", "deny", "additionalDirectories":
			appendTo(w.section(layer, "permissions"), verb, rest)
		case "set":
			path, value, _ := strings.Cut(rest, " ")
			keys := strings.Split(path, ".")
			w.section(layer, keys[:len(keys)-1]...)[keys[len(keys)-1]] = json.RawMessage(value)
		case "text":
			w.write(w.settingsFile(layer), rest)
		case "acceptEdits", "plan", "dontAsk", "bypassPermissions":
			w.args = append(w.args, "--permission-mode", verb)
		case "untrusted":
			w.untrusted = true
		default:
			if !strings.HasPrefix(verb, "--") {
				w.t.Fatalf("unknown clause %q", clause)
			}
			w.args = append(w.args, verb, rest)
		}
	}
}

func (w *parityWorld) settingsFile(layer string) string {
	return map[string]string{
		"user": "~/.claude/settings.json", "project": ".claude/settings.json",
		"local": ".claude/settings.local.json", "flag": w.top + "/flag/settings.json",
	}[layer]
}

// A parityHook is one handler in a settings file, by default the user's.
type parityHook struct {
	layer, event, matcher string
	handler               object
}

func (w *parityWorld) addHook(h parityHook) {
	group := object{"hooks": []any{h.handler}}
	if h.matcher != "" {
		group["matcher"] = h.matcher
	}
	appendTo(w.section(cmp.Or(h.layer, "user"), "hooks"), h.event, group)
}

// logging is a hook that decides nothing and keeps its input for logged.
func logging(event string) parityHook {
	return parityHook{event: event, handler: object{"type": "command", "command": "cat >>'<top>/log/" + event + "'"}}
}

// logged returns the inputs that the logging hook of an event got.
func (w *parityWorld) logged(event string) []object {
	w.t.Helper()
	var inputs []object
	for decoder := json.NewDecoder(strings.NewReader(w.read("../log/" + event))); decoder.More(); {
		var input object
		must(w.t, decoder.Decode(&input))
		inputs = append(inputs, input)
	}
	return inputs
}

// save writes the configuration to its files.
func (w *parityWorld) save() {
	w.t.Helper()
	writeJSON := func(name string, value any) {
		data, err := json.Marshal(value)
		must(w.t, err)
		w.write(name, w.expand(string(data)))
	}
	// Where auto mode is available, plan mode hands commands to a classifier.
	w.section("user")["useAutoModeDuringPlan"] = false
	for layer, settings := range w.layers {
		writeJSON(w.settingsFile(layer), settings)
	}
	if w.exists(w.settingsFile("flag")) {
		w.args = append(w.args, "--settings", w.settingsFile("flag"))
	}
	writeJSON("~/.claude.json", object{"projects": object{w.dir: object{"hasTrustDialogAccepted": !w.untrusted}}})
}

// An ending is how a run ended, with the members of its result that cases read.
type ending struct {
	exit
	Subtype, Result string
	IsError         bool     `json:"is_error"`
	SessionID       string   `json:"session_id"`
	StopReason      string   `json:"stop_reason"`
	Denials         []object `json:"permission_denials"`
	Deferred        object   `json:"deferred_tool_use"`
}

// prompt runs the program under test to its end.
func (w *parityWorld) prompt(args ...string) ending {
	w.t.Helper()
	args = append(args, "--model", protocols[mt.Messages], "--output-format", "json")
	if claudeCode() != "" {
		// It offers Glob and Grep only when they are named.
		args = append(args, "--tools", "Bash,Read,Edit,Write,Glob,Grep,TaskStop")
	}
	e := ending{exit: w.launch(w.command(cmp.Or(claudeCode(), binary), append(args, w.args...)...)).wait()}
	if e.stdout != "" {
		must(w.t, json.Unmarshal([]byte(e.stdout), &e))
	}
	return e
}

// requests returns the conversation's requests, without the side calls.
func (w *parityWorld) requests() []*mt.Request {
	var requests []*mt.Request
	for _, r := range w.server.Requests() {
		if len(r.Tools) > 0 {
			requests = append(requests, r)
		}
	}
	return requests
}

// caseName is plain, as it ends up in the path of the fixture, and so in rules
// and commands.
func caseName(i int, text string) string {
	return fmt.Sprintf("%02d_%.60s", i, strings.Trim(regexp.MustCompile(`[^a-zA-Z0-9]+`).ReplaceAllString(text, "_"), "_"))
}
