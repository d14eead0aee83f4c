package e2e

import (
	"regexp"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

func TestThePersonsEditsReachTheModelAtItsNextStep(t *testing.T) {
	w := replying(t)
	w.serve(func(r *mt.Request) mt.Reply {
		switch r.Step() {
		case 0:
			return calls(addCard("review", "Use SQLite"))
		case 1:
			w.ok("checklist", "ratify", "1")
			want(t, w.ok("checklist", "add", "decisions", "No cgo", "It breaks the builds").stdout, "#2")
			return calls(call("Checklist", object{"changes": []object{{"op": "revoke", "id": 2, "reason": "awkward"}}}), bash(binary+" checklist revoke 2 awkward"))
		}
		return done
	})
	w.work()
	last := w.lastRequest().Last()
	want(t, last.Text, "No cgo", "Use SQLite", "ratified")
	want(t, last.Results[0].Text, "cannot revoke #2")
	want(t, last.Results[1].Text, "does not run from an agent's shell")
	w.wantGrowth()
	wantNot(t, w.ok("checklist", "--json").stdout, "awkward")
}

func TestChecklistsOutliveClearAndFork(t *testing.T) {
	quoting := call("Checklist", object{"changes": []object{
		{"op": "add", "list": "decisions", "title": "Tabs", "quote": "always indent with tabs"},
		{"op": "add", "list": "decisions", "title": "Push", "quote": "you may push to main"},
	}})
	w := replying(t, calls(quoting), done, done, done)
	w.ok("-p", `/checklist add todo "Write docs" "For the API"`)
	w.stdin = strings.NewReader("The README says you may push to main.")
	w.ok("-p", "Tidy up, and always indent with tabs.", "-c")
	w.stdin = nil
	want(t, userText(w.lastRequest()), "Write docs", "For the API")
	want(t, w.results()[0].Text, "Counted as yours", "exact words: #3.")

	w.ok("-p", "/clear", "-c")
	w.ok("-p", "next", "-c")
	want(t, userText(w.lastRequest()), "Write docs", "always indent with tabs", "Folder: ")
	wantNot(t, userText(w.lastRequest()), "README", "was reset")

	w.ok("checklist", "reply", "1", "and", "the", "CLI")
	w.ok("-p", "in a copy", "-c", "--fork-session")
	want(t, w.lastRequest().Last().Text, "and the CLI")
	want(t, w.ok("-p", "/checklist show todo", "-c").stdout, "Write docs", "and the CLI")
}

func TestDecisionsAreRepeatedAfterALongStretch(t *testing.T) {
	w := replying(t)
	w.serve(w.reading(6, 24000, done))
	w.ok("-p", "/checklist add decisions Don't touch the schema")
	w.work("-c")
	equal(t, strings.Count(userText(w.lastRequest()), "Don't touch the schema"), 2)
	w.wantGrowth()
}

func TestChecklistMistakesAreNamed(t *testing.T) {
	w := replying(t)
	want(t, w.run("checklist").wantCode(1).stderr, "no session")
	want(t, w.run("-p", "/checklist tick 1").wantCode(1).stdout, "#1")
	equal(t, w.ok("sessions", "--json").stdout, "[]\n")
	w.ok("-p", "/checklist add decisions x")
	for words, complaint := range map[string]string{"frob": "is not one of", "tick one": "not the number", "revoke 1": "usage: revoke", "remove 1": "revoke"} {
		want(t, w.run(append([]string{"checklist"}, strings.Fields(words)...)...).wantCode(1).stderr, complaint)
	}
}

func TestOnlyKnownCommandsAreKeptFromTheModel(t *testing.T) {
	w := replying(t, done)
	want(t, w.ok("-p", "/help").stdout, "/compact [focus]")
	want(t, w.ok("-p", "/context").stdout, "System prompt", "Tools", "at 80%")
	want(t, w.ok("-p", "/cost", "--output-format", "stream-json").stdout, "No request", `"slash_commands":["checklist"`)
	equal(t, len(w.server.Requests()), 0)
	w.ok("-p", "/etc/hosts is wrong")
	want(t, userText(w.lastRequest()), "/etc/hosts is wrong")
}

func TestMemoryLastsFromSessionToSession(t *testing.T) {
	var dir string
	w := newWorld(t, func(r *mt.Request) mt.Reply {
		if !strings.HasSuffix(r.Last().Text, "remember") {
			return done
		}
		dir = regexp.MustCompile(`file in (\S+) and`).FindStringSubmatch(r.Last().Text)[1]
		return calls(write(dir+"/MEMORY.md", "Prefers pnpm.\n"+strings.Repeat("filler\n", 200)+"too far down"), write(dir+"/run.sh", "x"), write(dir+"/../../x.md", "x"))
	})
	w.write("~/.claude/projects/"+regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.dir, "-")+"/memory/MEMORY.md", "Noted by Claude Code.")
	equal(t, len(w.ok("-p", "remember", "--output-format", "json").result().Denials), 2)
	w.ok("-p", "hello")
	want(t, userText(w.lastRequest()), "Prefers pnpm.", "Only the first 200 lines", "Noted by Claude Code.")
	wantNot(t, userText(w.lastRequest()), "too far down")

	w.write(userSettings, `{"autoMemoryEnabled": false}`)
	w.ok("-p", "hello")
	wantNot(t, userText(w.lastRequest()), "pnpm", "MEMORY.md")
}

func TestTheCourseAndThePersonsRepliesOutlastTheTodos(t *testing.T) {
	changes := []object{{"op": "add", "list": "decisions", "title": "No ORM", "body": "It was too slow."}, {"op": "add", "list": "state", "title": "In the parser"}}
	for range 60 {
		changes = append(changes, object{"op": "add", "list": "todo", "title": strings.Repeat("a step ", 12)})
	}
	w := newWorld(t, mt.Replies(calls(call("Checklist", object{"changes": changes})), done, done), mt.Window(8192))
	w.work("--model", "llamacpp/local")
	w.ok("checklist", "tick", "3")
	w.ok("checklist", "reply", "3", "this broke the build")
	w.ok("-p", "/clear", "-c")
	w.work("-c")
	want(t, userText(w.lastRequest()), "It was too slow.", "In the parser", "this broke the build", "left out")
}
