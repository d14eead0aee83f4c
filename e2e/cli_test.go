package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

func TestStreamJSON(t *testing.T) {
	first := mt.Reply{Thinking: "Hmm.", Text: "Looking.", Calls: []mt.Call{bash("echo hi")}, Usage: &mt.Usage{Input: 10, Output: 2}}
	w := replying(t, first, mt.Reply{Text: "done", Usage: &mt.Usage{Input: 5, CacheRead: 7, Output: 3}})
	out := w.work("--output-format", "stream-json", "--verbose")
	m := out.messages()
	var kinds []string
	ids := map[string]bool{}
	for _, message := range m {
		kind := message.Type + "/" + message.Subtype
		for _, block := range message.Message.Content {
			kind += block["type"].(string)
		}
		kinds, ids[message.UUID] = append(kinds, kind), true
		equal(t, message.SessionID, m[0].SessionID)
	}
	equal(t, kinds, []string{"system/init", "assistant/thinking", "assistant/text", "assistant/tool_use", "user/tool_result", "assistant/text", "result/success"})
	equal(t, len(ids), len(m))
	equal(t, m[1].Message.ID, m[3].Message.ID)
	equal(t, []string{m[0].Model, m[0].KeySource}, []string{"claude-opus-5-6", "ANTHROPIC_API_KEY"})
	equal(t, m[0].Tools, []string{"Bash", "Edit", "Glob", "Grep", "Read", "TaskStop", "Write", "History", "Checklist", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TodoWrite", "ToolSearch"})
	equal(t, m[4].Message.Content[0]["content"], any("hi"))
	equal(t, string(m[4].ToolUseResult), `{"stdout":"hi","stderr":"","interrupted":false}`)
	r := out.result()
	equal(t, []any{r.Result, r.IsError, r.Turns, r.Reason}, []any{"done", false, 2, "completed"})
	equal(t, r.Usage, map[string]int{"input_tokens": 15, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 0, "output_tokens": 5})
}

func TestJSONIsTheResultOrWithVerboseEverything(t *testing.T) {
	w := newWorld(t, always(done))
	equal(t, len(w.work("--output-format=json").messages()), 1)
	var all []message
	must(t, json.Unmarshal([]byte(w.work("--output-format=json", "--verbose").stdout), &all))
	equal(t, []string{all[0].Type, all[1].Type, all[2].Type}, []string{"system", "assistant", "result"})
}

func TestLimits(t *testing.T) {
	step := calls(bash("echo >>steps"))
	step.Usage = &mt.Usage{Output: 50000} // a dollar
	w := newWorld(t, always(step))
	limited := func(args ...string) message {
		return w.run(append([]string{"-p", "go", "--allowedTools", "Bash", "--output-format", "json"}, args...)...).wantCode(1).result()
	}
	r := limited("--max-turns", "2")
	equal(t, []any{r.Subtype, r.IsError, r.Turns, r.Errors, w.read("steps")}, []any{"error_max_turns", true, 3, []string{"Reached maximum number of turns (2)"}, "\n\n"})
	r = limited("--max-budget-usd", "2.5", "--continue")
	equal(t, []any{r.Subtype, *r.Cost, len(w.server.Requests())}, []any{"error_max_budget_usd", 3.0, 5})
}

func TestStructuredOutput(t *testing.T) {
	const schema = `{"type":"object","properties":{"n":{"type":"integer"},"tags":{"type":"array"}},"required":["n"]}`
	answer := func(input string) mt.Reply { return calls(mt.Call{Name: "StructuredOutput", Input: input}) }
	w := replying(t, done, answer(`{"n":"many"}`), answer(`{"n":12345678901234567890,"tags":"[\"a\"]"}`), answer(`{"value":[1,2]}`))
	r := w.ok("-p", "go", "--json-schema", schema, "--output-format", "json").result()
	equal(t, string(r.Output), `{"n":12345678901234567890,"tags":["a"]}`)
	want(t, userText(w.lastRequest()), "Call StructuredOutput")
	want(t, w.results()[0].Text, "invalid input", "integer")

	list := `{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`
	equal(t, w.ok("-p", "go", "--json-schema", list).stdout, "[1,2]\n")

	w.serve(always(done))
	equal(t, w.run("-p", "go", "--json-schema", schema, "--output-format", "json").wantCode(1).result().Subtype, "error_max_structured_output_retries")
	equal(t, len(w.server.Requests()), 5)
}

func TestPipedInput(t *testing.T) {
	w := newWorld(t, always(done))
	for input, ending := range map[string]string{"piped\n": "ask\npiped\n", "\xff\xfeh\x00i\x00": "ask\nhi", "\uFEFFhi": "ask\nhi", "": ">\nask"} {
		w.stdin = strings.NewReader(input)
		w.ok("-p", "ask")
		equal(t, strings.HasSuffix(w.lastRequest().Last().Text, ending), true)
	}
	w.stdin = strings.NewReader("alone")
	w.ok("-p")
	want(t, w.lastRequest().Last().Text, "alone")
	w.stdin = strings.NewReader(strings.Repeat("x", 10<<20+1))
	want(t, w.run("-p").wantCode(1).stderr, "limit of 10 MB")
	w.stdin = strings.NewReader("\x89PNG\x00\x00")
	want(t, w.run("-p", "look").wantCode(1).stderr, "not text")
}

func TestASlowPipelineIsWaitedFor(t *testing.T) {
	w := replying(t, done)
	input, feed := io.Pipe()
	w.stdin = input
	cmd := w.command("bash", "-c", `cat | "$0" -p ask`, binary)
	warnings, err := cmd.StderrPipe()
	must(t, err)
	r := w.launch(cmd)
	warning, _ := bufio.NewReader(warnings).ReadString('\n')
	want(t, warning, "waiting for piped input")
	_, _ = io.WriteString(feed, "at last")
	must(t, feed.Close())
	r.wait().wantCode(0)
	want(t, w.lastRequest().Last().Text, "at last")
}

func TestAClosedStdoutEndsTheRun(t *testing.T) {
	w := newWorld(t, always(calls(bash("true"))))
	reader, writer, err := os.Pipe()
	must(t, err)
	cmd := w.command(binary, "-p", "go", "--allowedTools", "Bash", "--output-format", "stream-json")
	cmd.Stdout = writer
	r := w.launch(cmd)
	_, _ = reader.Close(), writer.Close()
	want(t, r.wait().wantCode(1).stderr, "broken pipe")
}

func TestPromptAndToolFlags(t *testing.T) {
	w := newWorld(t, always(done))
	w.write("more.md", "\uFEFFMore.\r\nYet more.\r\n")
	w.ok("-p", "--system-prompt", "-Mine.", "--append-system-prompt-file", "more.md", "--tools", "Read,Grep", "Bash", "--disallowed-tools=Grep", "sessions")
	equal(t, w.lastRequest().System, "-Mine.\n\nMore.\nYet more.")
	equal(t, toolNames(w.lastRequest()), []string{"Bash", "Read"})
	want(t, w.lastRequest().Last().Text, "sessions")
	w.ok("-p", "--system-prompt", "", "--tools", "", "--", "--not a flag")
	equal(t, []any{w.lastRequest().System, len(w.lastRequest().Tools)}, []any{"", 0})
	want(t, w.ok("-p", "go", "--tools", "Raed").stderr, "no tool named Raed")
}

func TestBadFlagsAreNamed(t *testing.T) {
	w := replying(t)
	for args, cause := range map[string]string{
		"-p":                              "no prompt",
		"-p --allowedTools Bash go":       "put the prompt first",
		"-p go --nope":                    "--nope",
		"-p go --output-format xml":       "stream-json",
		"-p go --max-turns 0":             "--max-turns",
		"-p go --max-budget-usd NaN":      "--max-budget-usd",
		"-p go --effort huge":             "xhigh",
		"-p go --permission-mode yolo":    "acceptEdits",
		"-p go --json-schema {":           "schema is not valid",
		`-p go --json-schema {"type":7}`:  "schema is not valid",
		"-p go --add-dir missing":         "missing",
		"-p go --settings missing.json":   "missing.json",
		"-p go --system-prompt-file none": "none",
		"-p go --fork-session":            "--continue or --resume",
		"-p go --resume --verbose":        "--resume",
	} {
		out := w.run(strings.Fields(args)...).wantCode(1)
		want(t, out.stderr, cause)
		equal(t, out.stdout, "")
	}
	equal(t, len(w.server.Requests()), 0)
}

func TestSettings(t *testing.T) {
	w := newWorld(t, func(r *mt.Request) mt.Reply {
		if r.Step() == 0 {
			return calls(bash("echo $A $B"))
		}
		return done
	})
	w.write("~/.claude/settings.json", "\uFEFF{\r\n // mine\r\n \"model\": \"haiku\", \"effortLevel\": 3, \"unknown\": 1,\r\n"+
		`"env": {"A": 1, "B": "user"}, "permissions": {"allow": ["Bash",]},}`)
	w.write("~/.config/goppi/settings.json", `{"model": "sonnet"}`)
	out := w.ok("-p", "go", "--settings", `{"env": {"B": "flag"}, "permissions": {"allow": ["Edit"]}}`)
	want(t, out.stderr, "settings.json", "effortLevel must be a string")
	equal(t, []string{w.lastRequest().Model, w.results()[0].Text}, []string{"claude-sonnet-5-6", "1 flag"})

	for content, cause := range map[string]string{"{\n\"permissions\": {\"deny\": [\"Bash\"}}": "line 2", `{"permissions": {"deny": {"Bash": true}}}`: "permissions.deny"} {
		w.write("~/.claude/settings.json", content)
		want(t, w.run("-p", "go").wantCode(1).stderr, w.path("~/.claude/settings.json"), cause)
	}
}
