//go:build realmodel

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestRealModel lets a model under llama.cpp try to fix a failing test, over
// each protocol. What the model manages is logged. Only a protocol error fails.
func TestRealModel(t *testing.T) {
	url := startLlama(t)
	for _, model := range []string{"llamacpp/local", "openai-responses/local", "anthropic/local"} {
		t.Run(model, func(t *testing.T) {
			w := replying(t)
			w.goProject()
			for _, name := range []string{"LLAMACPP_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"} {
				w.env[name] = url
			}
			w.env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"], w.env["CLAUDE_CODE_MAX_RETRIES"] = "400", "1"
			prompts := []string{"The test in this Go project fails. Read sum.go, fix it, and run go test.", "Call the Read tool on sum.go."}
			for _, prompt := range prompts { // the second also sends the first's history back
				out := w.run("-p", prompt, "--continue", "--model", model, "--max-turns", "6", "--output-format", "stream-json",
					"--permission-mode", "acceptEdits", "--allowedTools", "Bash")
				report(t, out)
			}
			t.Logf("the test passes now: %v", w.command("go", "test", "./...").Run() == nil)
		})
	}
}

func report(t *testing.T, out exit) {
	for _, m := range out.messages() {
		for _, b := range m.Message.Content {
			switch b["type"] {
			case "tool_use":
				t.Logf("call: %v %.200v", b["name"], b["input"])
			case "tool_result":
				t.Logf("result: %.200q", b["content"])
			}
		}
	}
	r := out.result()
	t.Logf("ending: %s, usage %v: %.300q", r.Reason, r.Usage, r.Result)
	rambled := strings.Contains(r.Result, "cut off by the output limit")
	if r.Reason != "completed" && r.Reason != "max_turns" && !rambled || strings.Contains(out.stdout, `"api_retry"`) {
		t.Errorf("a protocol error: %s\n%s", r.Result, out.stderr)
	}
}

// startLlama serves the model in GOPPI_GGUF, with any flags in GOPPI_LLAMA_FLAGS.
func startLlama(t *testing.T) (url string) {
	gguf := os.Getenv("GOPPI_GGUF")
	if gguf == "" {
		t.Fatal("set GOPPI_GGUF to the path of a model")
	}
	args := []string{"-m", gguf, "--alias", "local", "--jinja", "--host", "127.0.0.1", "--port", "0", "-c", "8192", "-np", "1", "--seed", "1"}
	cmd := exec.CommandContext(t.Context(), "llama-server", append(args, strings.Fields(os.Getenv("GOPPI_LLAMA_FLAGS"))...)...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	log, err := cmd.StderrPipe()
	must(t, err)
	cmd.Stdout = cmd.Stderr
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	var seen strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := regexp.MustCompile(`listening on (http://\S+)`).FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return match[1]
		}
		seen.WriteString(lines.Text() + "\n")
	}
	t.Fatalf("llama-server ended:\n%s", seen.String())
	return ""
}
