package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// goProject writes a Go module with one failing test.
func (w *world) goProject() {
	w.write("go.mod", "module sum\n\ngo 1.22\n")
	w.write("sum.go", "package sum\n\nfunc Sum(a, b int) int {\n\treturn a - b\n}\n")
	w.write("sum_test.go", "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n")
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	must(w.t, err)
	w.env["GOCACHE"], w.env["GOTOOLCHAIN"] = strings.TrimSpace(string(cache)), "local"
	w.sh("go telemetry off && git init -q -b trunk && git add . && git commit -qm 'Add a sum' && touch notes.txt")
}

func TestFixesAFailingTest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol mt.Protocol, model string) {
		w := replying(t,
			calls(bash("go test ./...")),
			calls(call("Grep", object{"pattern": "func Sum"}), call("Glob", object{"pattern": "*.go"}), read("sum.go")),
			calls(edit("sum.go", "a - b", "a + b"), bash("go test ./...")),
			mt.Reply{Thinking: "It passes.", Text: "Fixed the sign."},
		)
		w.goProject()
		out := w.ok("-p", "Fix the test", "--model", model, "--permission-mode", "acceptEdits", "--allowedTools", "Bash")

		equal(t, out.stdout, "Fixed the sign.\n")
		equal(t, w.lastRequest().Protocol, protocol)
		for i, part := range []string{"wrong sum", "sum.go", "sum_test.go", "return a - b", "sum.go", "ok  \tsum"} {
			want(t, w.results()[i].Text, part)
		}
		want(t, w.read("sum.go"), "a + b")
		want(t, w.lastRequest().Turns[0].Text, w.dir, "trunk", "?? notes.txt", "Add a sum", "Fix the test")
		equal(t, w.lastRequest().Turns[1].Thinking, []string{"Let me see."})
		w.wantGrowth()
		if size := len(w.server.Requests()[0].Body); size > 12000 {
			t.Errorf("the first request has %d bytes", size)
		}
	})
}

func TestCallsThatChangeThingsRunInOrder(t *testing.T) {
	w := replying(t, calls(write("f", "one"), edit("f", "one", "one two"), edit("f", "two", "2 3"), read("f"), bash("mkdir d; cd d"), write("g", "x")), done)
	w.work()
	equal(t, w.read("f"), "one 2 3")
	want(t, w.results()[3].Text, "one 2 3")
	equal(t, w.read("d/g"), "x")
}

// The server holds back the end of the answer until goppi shows that it is reading.
func TestReadsStartDuringTheStreamAndWritesWait(t *testing.T) {
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		reading := make(chan struct{})
		var w *world
		reply := calls(read("a"), write("b", "x"))
		reply.AfterCall = func(i int) {
			<-reading
			if w.exists("b") {
				t.Errorf("the write ran after call %d, before the answer was whole", i)
			}
		}
		w = replying(t, reply, done)
		w.write("a", "alpha")
		terminal, r := w.startOnTerminal("-p", "go", "--model", model, "--permission-mode", "acceptEdits")
		for lines := bufio.NewScanner(terminal); lines.Scan(); {
			if strings.Contains(lines.Text(), "Read(a)") {
				break
			}
		}
		close(reading)
		r.wait().wantCode(0)
		equal(t, w.read("b"), "x")
	})
}

func TestAFailedCommandCancelsTheCommandsBehindIt(t *testing.T) {
	w := replying(t, calls(bash("echo out; exit 3"), bash("touch ran"), write("written", "x"), bash("touch ran")), calls(bash("touch later")), done)
	w.work()
	results := w.results()
	equal(t, results[0].Text, "Exit code 3\nout")
	want(t, results[1].Text, "Not run")
	equal(t, []bool{results[0].IsError, results[1].IsError, results[2].IsError, results[3].IsError}, []bool{true, true, false, true})
	equal(t, []bool{w.exists("ran"), w.exists("written"), w.exists("later")}, []bool{false, true, true})
}

func TestBadCallsGetAnErrorThatHelps(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol mt.Protocol, model string) {
		list := []mt.Call{
			call("Frobnicate", object{}), call("Read", object{"path": "a"}),
			call("Read", object{"file_path": "a", "offset": "2", "limit": nil}),
		}
		wanted := []string{"no tool named Frobnicate", "file_path", "2\tsecond"}
		if protocol != mt.Ollama { // which sends arguments as an object
			list, wanted = append(list, mt.Call{Name: "Bash", Input: `{"command": "touch ran`}), append(wanted, "not a valid JSON object")
		}
		w := replying(t, calls(list...), done)
		w.write("a", "first\nsecond\n")
		w.work("--model", model)
		for i, part := range wanted {
			want(t, w.results()[i].Text, part)
		}
		equal(t, w.exists("ran"), false)
	})
}

func TestInterruptDuringACommand(t *testing.T) {
	w := replying(t)
	line := w.lifeline()
	stubborn := line.hold() + "trap '' TERM; echo so far; set -m; sleep 300 & " + line.signal() + "sleep 300 | cat"
	w.serve(mt.Replies(calls(bash(stubborn), bash("touch ran"), write("ran", "x")), done))
	r := w.start("-p", "go", "--dangerously-skip-permissions", "--output-format", "json")
	line.awaitSignal()
	must(t, r.Process.Signal(os.Interrupt))
	result := r.wait().wantCode(1).result()
	line.awaitAllGone()
	equal(t, []string{result.Subtype, result.Reason}, []string{"error_during_execution", "aborted_tools"})

	w.work("--continue")
	want(t, w.results()[0].Text, "so far", "interrupted")
	want(t, w.results()[2].Text, "Not run")
	equal(t, w.exists("ran"), false)
	w.wantGrowth()
}

func TestInterruptDuringTheStream(t *testing.T) {
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		streaming := make(chan struct{})
		w := replying(t, mt.Reply{
			Thinking: "Hmm.", Calls: []mt.Call{bash("touch ran")}, Break: mt.Stall, AfterCall: func(int) { close(streaming) },
		}, done)
		r := w.start("-p", "go", "--model", model, "--dangerously-skip-permissions")
		await(t, "the request", streaming)
		must(t, r.Process.Signal(os.Interrupt))
		r.wait().wantCode(1)
		w.work("--continue")
		equal(t, w.lastRequest().Step(), 0)
		want(t, userText(w.lastRequest()), "The user interrupted")
		equal(t, w.exists("ran"), false)
	})
}

func TestSIGTERMEndsCommandsAndPrintsNoResult(t *testing.T) {
	w := replying(t)
	line := w.lifeline()
	w.serve(mt.Replies(calls(bash(line.hold() + line.signal() + "sleep 300"))))
	r := w.start("-p", "go", "--dangerously-skip-permissions")
	line.awaitSignal()
	must(t, r.Process.Signal(syscall.SIGTERM))
	equal(t, r.wait().wantCode(143).stdout, "")
	line.awaitAllGone()
}

func TestToolSearch(t *testing.T) {
	models := []string{"claude-sonnet-5-6", "claude-haiku-4-5", "openai/gpt-6.2-sol", "deepseek/deepseek-flash", "ollama/qwen"}
	for _, model := range models {
		t.Run(model, func(t *testing.T) {
			w := replying(t,
				calls(call("TaskStop", object{"task_id": "none"})),
				calls(call("ToolSearch", object{"query": "stop background"})),
				calls(bash("true")), done, done, done,
			)
			w.work("--model", model)
			w.work("--continue")
			requests := w.server.Requests()
			wantNot(t, fmt.Sprint(toolNames(requests[1])), "TaskStop")
			want(t, requests[0].Turns[0].Text, "TaskStop")
			want(t, w.results()[0].Text, `no task "none"`) // it ran without being loaded
			want(t, fmt.Sprint(toolNames(requests[2]), toolNames(requests[4])), "TaskStop] [", "ToolSearch TaskStop]")
			if model == models[0] {
				equal(t, w.results()[1].Loaded, []string{"TaskStop"})
				w.wantGrowth()
			}
			w.work("--continue", "--tools", "")
			equal(t, toolNames(w.lastRequest()), nil)
		})
	}
}

func TestTheCacheHoldsOverManyParallelCalls(t *testing.T) {
	many := calls()
	for range 30 {
		many.Calls = append(many.Calls, read("a"))
	}
	w := replying(t, many, many, done, done)
	w.write("a", strings.Repeat("some text\n", 20))
	w.ok("-p", "go")
	w.write("a", "changed")
	w.ok("-p", "more", "-c")
	requests := w.server.Requests()
	for i := 1; i < len(requests); i++ {
		before := requests[i-1].Usage
		equal(t, requests[i].Usage.CacheRead, before.Input+before.CacheRead+before.CacheWrite)
		equal(t, requests[i].Usage.Input, 0)
	}
}

func TestAReadThatShowedLessThanWasAskedDoesNotAllowAWrite(t *testing.T) {
	past := call("Read", object{"file_path": "big", "offset": 99999})
	w := replying(t, calls(read("big"), past, write("big", "gone")), done)
	w.write("big", strings.Repeat("a line of some length\n", 20000))
	w.work("--model", "ollama/qwen")
	want(t, w.results()[2].Text, "Read it first")
	if size := len(w.results()[0].Text); size > 40000 {
		t.Errorf("one read took %d bytes of a window of 32K tokens", size)
	}
}
