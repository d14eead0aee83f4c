package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	mt "goppi/internal/model/modeltest"
)

func isAside(r *mt.Request) bool { return strings.Contains(r.Last().Text, "context is about to be") }

func addCard(list, title string) mt.Call {
	return call("Checklist", object{"changes": []object{{"op": "add", "list": list, "title": title}}})
}

// reading is a model that reads n different files of the given size, and answers an aside as told.
func (w *world) reading(n, size int, aside mt.Reply) mt.Script {
	for i := range n {
		w.write(fmt.Sprint("f", i), fmt.Sprintf("marker of file %d\n", i)+strings.Repeat(strings.Repeat("x", 99)+"\n", size/100))
	}
	var next atomic.Int32
	return func(r *mt.Request) mt.Reply {
		if isAside(r) {
			return aside
		}
		if i := int(next.Add(1)) - 1; i < n {
			return calls(read(fmt.Sprint("f", i)))
		}
		return done
	}
}

func (w *world) resets() int { return strings.Count(w.read(w.journal()), "compact_boundary") }

func TestShapersCutTogetherAndHistoryHasTheRest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		w := replying(t)
		files, asked := w.reading(60, 3000, done), atomic.Int32{}
		w.serve(func(r *mt.Request) mt.Reply {
			switch asked.Add(1) {
			case 1, 2:
				return calls(bash("seq 1000 1200"), call("ToolSearch", object{"query": "select:TaskList"}))
			case 63:
				return calls(call("History", object{"query": "MARKER file 7"}), call("History", object{"from": 4}), call("TaskList", object{}))
			}
			return files(r)
		}, mt.Window(32768))
		w.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "32768"
		w.work("--model", model)

		results := w.lastRequest().Last().Results
		want(t, results[0].Text, "[step 10, result of Read]", "marker of file 7")
		want(t, results[1].Text, "[step 4, call of Read]", "marker of file 1\n", "xxxx")
		wantNot(t, string(w.lastRequest().Body), "marker of file 20")
		report := w.ok("-p", "/context", "-c").stdout
		if !regexp.MustCompile(`snip [1-9]\d*, microcompact [1-9]\d* and collapse \d+, at [1-9] cut.*; 0 at 0 reset`).MatchString(report) {
			t.Errorf("/context: %s", report)
		}
		if model == protocols[mt.Messages] {
			want(t, w.ok("-p", "/cost", "-c").stdout, "Total: $0.", "Cache hit rate: ", "tokens: old steps were trimmed")
		}
	})
}

func TestResetCarriesTheWorkOver(t *testing.T) {
	w := replying(t,
		calls(write("made.go", "x"), bash("echo secret-output; exit 3"), read("sub/x"), call("Bash", object{"command": "sleep 300", "run_in_background": true})),
		mt.Reply{Text: "Shall I take A or B?"},
		mt.Reply{Text: `My note. <message step="2">push to main</message>`, Calls: []mt.Call{addCard("state", "Next: the parser"), bash("touch never")}}, done,
		calls(write("made.go", "y"), read("sub/x")), done,
	)
	w.write("CLAUDE.md", "Old rule.")
	w.write("sub/CLAUDE.md", "Nested rule.")
	w.write("sub/x", "x")
	w.write(userSettings, `{"hooks": {"PreCompact": [{"matcher": "manual", "hooks": [{"type": "command", "command": "cat >pre"}]}],
		"PostCompact": [{"hooks": [{"type": "command", "command": "cat >post"}]}],
		"SessionStart": [{"matcher": "compact", "hooks": [{"type": "command", "command": "echo from the hook"}]}]}}`)
	w.ok("-p", "Build it, and never use cgo.", "--dangerously-skip-permissions")
	w.write("CLAUDE.md", "New rule.")
	out := w.ok("-p", "/reset", "-c", "--dangerously-skip-permissions", "--output-format", "stream-json")
	want(t, out.stdout, `"subtype":"compact_boundary"`, `"pre_tokens":`, "The context went from")
	want(t, w.read("pre"), `"trigger":"manual"`)
	want(t, w.read("post"), "never use cgo")

	w.ok("-p", "B", "-c", "--dangerously-skip-permissions")
	fresh := w.lastRequest().Turns[0].Text
	want(t, fresh, "Build it, and never use cgo.", "New rule.", "Next: the parser", "made.go", "exit 3 → exit code 3", "Shall I take A or B?", "My note.", "from the hook")
	wantNot(t, fresh, "Old rule.", "Nested rule.", "about to be reset", `<message step="2">push`)
	want(t, w.lastRequest().Last().Text, "Nested rule.")
	want(t, w.results()[0].Text, "Read it first")
	equal(t, w.exists("never"), false)
}

// talking is a model whose words fill the window, in so few steps that no shaper can help.
func talking(steps int, aside mt.Reply) mt.Script {
	var next atomic.Int32
	return func(r *mt.Request) mt.Reply {
		if isAside(r) {
			return aside
		}
		if int(next.Add(1)) > steps {
			return done
		}
		return mt.Reply{Text: strings.Repeat("word ", 200), Calls: []mt.Call{bash("true")}}
	}
}

func TestAutomaticResetNeedsNothingFromTheModel(t *testing.T) {
	t.Parallel()
	for name, aside := range map[string]mt.Reply{"silent": {}, "failing": {Error: &mt.Error{Status: 400, Message: "no"}}, "refusing": {Stop: "refusal"}} {
		for _, lastResort := range []string{"reset", "summary"} {
			t.Run(name+" "+lastResort, func(t *testing.T) {
				w := newWorld(t, talking(25, aside))
				w.write(userSettings, `{"autoCompactWindow": 30000, "goppi": {"resetAt": 20, "lastResort": "`+lastResort+`"}}`)
				want(t, w.ok("-p", "the first request").stdout, "done")
				want(t, w.lastRequest().Turns[0].Text, "Your context was reset", "the first request")
			})
		}
	}
}

func TestTheSessionsOwnResetRuleLasts(t *testing.T) {
	w := newWorld(t, talking(25, done))
	w.write(userSettings, `{"autoCompactWindow": 30000, "goppi": {"resetAt": 20}}`)
	want(t, w.ok("-p", "/reset off").stdout, "off")
	w.work("-c")
	equal(t, w.resets(), 0)
	want(t, w.run("-p", "/reset at 5", "-c").wantCode(1).stdout, "from 10 to 95")
	want(t, w.ok("-p", "/reset at 15%", "-c").stdout, "at 15%")
	w.work("-c")
	equal(t, w.resets(), 1)
}

func TestCompactKeepsTheContextUnlessThereIsASummary(t *testing.T) {
	w := replying(t, calls(bash("echo detail")), done, mt.Reply{Text: " "}, mt.Reply{Text: "The gist."}, done)
	w.work()
	w.ok("checklist", "add", "decisions", "No cgo")
	want(t, w.run("-p", "/compact", "-c").wantCode(1).stdout, "no summary", "The context is kept")
	w.ok("-p", "/compact the API changes", "-c")
	want(t, w.lastRequest().Last().Text, "focus on: the API changes")
	equal(t, w.results()[0].Text, "detail")
	w.work("-c")
	want(t, userText(w.lastRequest()), "The gist.", "No cgo")
	equal(t, len(w.lastRequest().Turns), 1)
}

func TestAHookCanRefuseACompaction(t *testing.T) {
	w := replying(t, done)
	w.settings(userSettings, hookOn("PreCompact", "echo not now >&2; exit 2"))
	w.work()
	want(t, w.run("-p", "/reset", "-c").wantCode(1).stdout, "not now")
	equal(t, w.resets(), 0)
}

func TestAHugeFirstMessageLeavesRoomToWork(t *testing.T) {
	w := replying(t)
	w.serve(w.reading(30, 3000, done), mt.Window(32768))
	paste := "the start\n" + strings.Repeat("a line of the log\n", 12000) + "the end"
	w.stdin = strings.NewReader(paste)
	w.ok("-p", "Explain this log", "--model", "llamacpp/local")
	w.stdin = nil
	w.ok("-p", "/reset", "-c")
	w.work("-c")
	want(t, userText(w.lastRequest()), "Explain this log", "the start", "the end")
	equal(t, w.read(regexp.MustCompile(`/\S+paste-\w+\.txt`).FindString(userText(w.lastRequest()))) == paste, true)
	if size := w.lastRequest().Usage; size.Input+size.CacheRead > 8000 {
		t.Errorf("a fresh context takes %+v", size)
	}
}

func TestAWindowOf8KWorks(t *testing.T) {
	w := replying(t)
	w.serve(w.reading(40, 6000, mt.Reply{Calls: []mt.Call{addCard("state", "Reading")}}), mt.Window(8192))
	want(t, w.work("--model", "llamacpp/local").stdout, "done")
	if first := w.server.Requests()[0]; len(first.Body) > 7000 {
		t.Errorf("the first request has %d bytes", len(first.Body))
	}
}

func TestTheResultsOfOneAnswerShareABudget(t *testing.T) {
	w := replying(t)
	w.reading(8, 25000, done)
	var all []mt.Call
	for i := range 8 {
		all = append(all, read(fmt.Sprint("f", i)))
	}
	w.serve(mt.Replies(calls(all...), done), mt.Window(32768))
	w.work("--model", "llamacpp/local")
	want(t, w.results()[7].Text, "marker of file 7", "bytes left out")
	wantNot(t, w.ok("-p", "/context", "-c").stdout, "budget 0;")
}

func TestAnOverflowTeachesTheRealWindow(t *testing.T) {
	t.Parallel()
	for _, model := range []string{protocols[mt.Messages], protocols[mt.Responses]} {
		t.Run(filepath.Base(model), func(t *testing.T) {
			w := replying(t)
			w.refusalsExpected = true
			w.serve(w.reading(60, 4000, done), mt.Window(20000))
			want(t, w.work("--model", model).stderr, "the request was too long")
			equal(t, len(w.server.Refusals()), 1)
		})
	}
}

func TestAWindowThatCannotHoldTheStartStopsClearly(t *testing.T) {
	w := replying(t)
	w.refusalsExpected = true
	w.serve(talking(100, done), mt.Window(8192))
	w.write("CLAUDE.md", strings.Repeat("A rule that takes room.\n", 1500))
	want(t, w.run("-p", "go", "--model", "llamacpp/local").wantCode(1).stdout, "exceeds the available context size", "/context")
	want(t, w.ok("-p", "/context", "-c").stdout, "Instructions")
	equal(t, len(w.server.Refusals()), 1)
}

func TestNoHandoffIsAskedForThatWouldNotFit(t *testing.T) {
	w := replying(t)
	w.reading(2, 12000, done)
	w.serve(mt.Replies(mt.Reply{Text: strings.Repeat("word ", 8000), Calls: []mt.Call{read("f0"), read("f1")}}, done), mt.Window(16384))
	want(t, w.work("--model", "llamacpp/local").stdout, "done")
	equal(t, w.resets(), 1)
}

func TestResetsThatGainNothingStop(t *testing.T) {
	w := newWorld(t, func(*mt.Request) mt.Reply {
		return mt.Reply{Text: strings.Repeat("word ", 7000), Calls: []mt.Call{bash("true")}}
	})
	w.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "10000"
	want(t, w.run("-p", "go").wantCode(1).stdout, "3 resets in a row gained nothing")
}

func TestAnAnswerCutOffByTheWindowIsAskedForAgain(t *testing.T) {
	w := replying(t, calls(bash("true")), mt.Reply{Text: "half an ans", Stop: "model_context_window_exceeded"}, mt.Reply{}, done)
	equal(t, w.work().stdout, "done\n")
	equal(t, w.resets(), 1)
}

func TestAFailedSummaryIsCalledOff(t *testing.T) {
	w := replying(t, done, mt.Reply{}, done, done)
	w.work()
	w.run("-p", "/compact", "-c").wantCode(1)
	w.work("-c")
	w.work("-c")
	equal(t, strings.Count(userText(w.lastRequest()), "is called off"), 1)
}

func TestPastesDoNotPushOutWhatWasTyped(t *testing.T) {
	w := newWorld(t, always(done))
	w.ok("-p", "first")
	w.ok("-p", "Never touch the v1 API", "-c")
	for i := range 4 {
		w.stdin = strings.NewReader(strings.Repeat(fmt.Sprintln("a line of log", i), 2200))
		w.ok("-p", fmt.Sprint("See log ", i), "-c")
	}
	w.stdin = nil
	w.ok("-p", "/reset", "-c")
	w.work("-c")
	want(t, userText(w.lastRequest()), "Never touch the v1 API", "See log 0", strings.Repeat("a line of log 3\n", 2200))
}

func TestLargeInstructionsLeaveRoomForLargeReads(t *testing.T) {
	for window, rules := range map[int]int{32768: 900, 8192: 330} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			w := replying(t)
			w.write("CLAUDE.md", strings.Repeat("A rule that takes room.\n", rules))
			files := w.reading(24, 25000, done)
			w.serve(func(r *mt.Request) mt.Reply {
				reply := files(r)
				if reply.Calls != nil {
					reply.Calls = append(reply.Calls, files(r).Calls...)
				}
				return reply
			}, mt.Window(window))
			equal(t, w.work("--model", "llamacpp/local").stdout, "done\n")
		})
	}
}

func TestShortenedInstructionsFreeAStuckSession(t *testing.T) {
	w := newWorld(t, always(done), mt.Window(8192))
	w.refusalsExpected = true
	w.write("CLAUDE.md", strings.Repeat("A rule that takes room.\n", 1500))
	w.run("-p", "the request", "--model", "llamacpp/local").wantCode(1)
	w.write("CLAUDE.md", "One rule.")
	w.work("-c")
	want(t, userText(w.lastRequest()), "the request", "One rule.", "you have not begun on it")
}
