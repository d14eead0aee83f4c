package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goppi/internal/base/env"
	mt "goppi/internal/model/modeltest"
)

const testKey = "sk-test-0123456789abcdef"

// protocols has a model for each protocol.
var protocols = map[mt.Protocol]string{
	mt.Messages:  "claude-sonnet-5-6",
	mt.Responses: "openai/gpt-6.2-sol",
	mt.Chat:      "deepseek/deepseek-flash",
	mt.Ollama:    "ollama/qwen",
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol mt.Protocol, model string)) {
	t.Parallel()
	for protocol, model := range protocols {
		t.Run(string(protocol), func(t *testing.T) { test(t, protocol, model) })
	}
}

// A world is a user's machine: a home folder, a project, and a model server.
type world struct {
	t         *testing.T
	home, dir string
	env       env.Vars
	server    *mt.Server
	stdin     io.Reader
	// refusalsExpected turns off the check that the server refused nothing.
	refusalsExpected bool
}

func newWorld(t *testing.T, script mt.Script, options ...mt.Option) *world {
	t.Helper()
	t.Parallel()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{t: t, home: filepath.Join(top, "home"), dir: filepath.Join(top, "project")}
	must(t, errors.Join(os.Mkdir(w.home, 0o755), os.Mkdir(w.dir, 0o755)))
	w.env = env.Vars{
		"HOME": w.home, "PATH": os.Getenv("PATH"), "TMPDIR": top, "GIT_CONFIG_NOSYSTEM": "1", "GORACE": "atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME": "t", "GIT_AUTHOR_EMAIL": "t@example.com", "GIT_COMMITTER_NAME": "t", "GIT_COMMITTER_EMAIL": "t@example.com",
		"ANTHROPIC_API_KEY": testKey,
	}
	w.serve(script, options...)
	return w
}

// replying is a world whose model gives these replies in order.
func replying(t *testing.T, replies ...mt.Reply) *world {
	t.Helper()
	return newWorld(t, mt.Replies(replies...))
}

// serve points every provider at a new server.
func (w *world) serve(script mt.Script, options ...mt.Option) {
	server := mt.Start(script, options...)
	w.server = server
	for _, name := range []string{
		"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENROUTER_BASE_URL", "DEEPSEEK_BASE_URL", "GEMINI_BASE_URL",
		"OLLAMA_HOST", "LLAMACPP_BASE_URL", "VLLM_BASE_URL",
	} {
		w.env[name] = server.URL
	}
	w.t.Cleanup(func() {
		server.Close()
		if refusals := server.Refusals(); len(refusals) > 0 && !w.refusalsExpected {
			w.t.Errorf("the server refused: %q", refusals)
		}
	})
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

// read returns "" for a file that does not exist.
func (w *world) read(name string) string {
	content, _ := os.ReadFile(w.path(name))
	return string(content)
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// sh runs a script in the project, as the user would.
func (w *world) sh(script string) string {
	w.t.Helper()
	out, err := w.command("bash", "-c", script).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.dir, w.env.List(), w.stdin
	return cmd
}

// An exit is how a run of goppi ended.
type exit struct {
	t              *testing.T
	stdout, stderr string
	code           int
}

// run runs goppi to its end.
func (w *world) run(args ...string) exit {
	w.t.Helper()
	return w.start(args...).wait()
}

// ok runs goppi, and fails the test unless that succeeds.
func (w *world) ok(args ...string) exit {
	w.t.Helper()
	return w.run(args...).wantCode(0)
}

// work runs a prompt with every right.
func (w *world) work(args ...string) exit {
	w.t.Helper()
	return w.ok(append([]string{"-p", "go", "--dangerously-skip-permissions"}, args...)...)
}

type running struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (w *world) start(args ...string) *running {
	w.t.Helper()
	return w.launch(w.command(binary, args...))
}

func (w *world) launch(cmd *exec.Cmd) *running {
	w.t.Helper()
	r := &running{Cmd: cmd, t: w.t}
	if r.Stdout == nil {
		r.Stdout = &r.stdout
	}
	if r.Stderr == nil {
		r.Stderr = &r.stderr
	}
	must(w.t, r.Start())
	return r
}

func (r *running) wait() exit {
	r.t.Helper()
	_ = r.Wait() // the code says it
	e := exit{t: r.t, stdout: r.stdout.String(), stderr: r.stderr.String(), code: r.ProcessState.ExitCode()}
	wantNot(r.t, e.stderr, "DATA RACE", "panic:")
	return e
}

func (e exit) wantCode(code int) exit {
	e.t.Helper()
	if e.code != code {
		e.t.Fatalf("exit code %d, want %d\nstdout: %.2000s\nstderr: %s", e.code, code, e.stdout, e.stderr)
	}
	return e
}

// A message is a line of JSON output.
type message struct {
	Type, Subtype, UUID, Result, Model, Status string
	SessionID                                  string `json:"session_id"`
	IsError                                    bool   `json:"is_error"`
	Turns                                      int    `json:"num_turns"`
	Errors, Tools                              []string
	Cost                                       *float64        `json:"total_cost_usd"`
	Output                                     json.RawMessage `json:"structured_output"`
	Reason                                     string          `json:"terminal_reason"`
	APIStatus                                  int             `json:"api_error_status"`
	KeySource                                  string          `json:"apiKeySource"`
	Attempt                                    int
	Usage                                      map[string]int
	ModelUsage                                 map[string]map[string]any
	ToolUseResult                              json.RawMessage `json:"tool_use_result"`
	Denials                                    []struct {
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
	Message struct {
		ID      string
		Content []map[string]any
	}
}

// messages returns the whole lines of the output.
func (e exit) messages() []message {
	e.t.Helper()
	var messages []message
	for line := range strings.Lines(e.stdout) {
		if strings.HasSuffix(line, "\n") {
			var m message
			must(e.t, json.Unmarshal([]byte(line), &m))
			messages = append(messages, m)
		}
	}
	return messages
}

func (e exit) result() message {
	e.t.Helper()
	messages := e.messages()
	if len(messages) == 0 || messages[len(messages)-1].Type != "result" {
		e.t.Fatalf("no result\nstdout: %s\nstderr: %s", e.stdout, e.stderr)
	}
	return messages[len(messages)-1]
}

func (w *world) lastRequest() *mt.Request {
	w.t.Helper()
	requests := w.server.Requests()
	if len(requests) == 0 {
		w.t.Fatal("the server got no request")
	}
	return requests[len(requests)-1]
}

// results returns every tool result in the last request.
func (w *world) results() []mt.Result {
	w.t.Helper()
	var results []mt.Result
	for _, turn := range w.lastRequest().Turns {
		results = append(results, turn.Results...)
	}
	return results
}

// wantGrowth checks that each request extends the one before.
func (w *world) wantGrowth() {
	w.t.Helper()
	requests := w.server.Requests()
	for i := 1; i < len(requests); i++ {
		before, after := requests[i-1], requests[i]
		// A prompt after an unanswered one joins it, as some servers need roles to alternate.
		if after.Protocol != mt.Messages && after.Step() == before.Step() && strings.HasPrefix(after.Last().Text, before.Last().Text) {
			continue
		}
		if err := after.Extends(before); err != nil {
			w.t.Errorf("request %d does not extend the one before: %v", i, err)
		}
	}
}

// journal returns the path of the only session's journal.
func (w *world) journal() string {
	w.t.Helper()
	paths, _ := filepath.Glob(w.path("~/.local/share/goppi/projects/*/*.jsonl"))
	if len(paths) != 1 {
		w.t.Fatalf("journals: %q, want one", paths)
	}
	return paths[0]
}
