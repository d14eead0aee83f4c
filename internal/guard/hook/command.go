package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/base/text"
)

const (
	maxOutput  = 16 << 20 // of one hook; a rewritten Write can be large
	lingering  = 15 * time.Millisecond
	projectVar = "CLAUDE_PROJECT_DIR"
)

func (e *Engine) runCommand(ctx context.Context, h *Handler, input []byte) (reply, error) {
	vars := e.Env().With(env.Vars{projectVar: e.Dir, "PWD": e.Dir})
	if t, _ := traitsOf(h.Event); t.setsEnv && os.MkdirAll(filepath.Dir(e.EnvFile), 0o700) == nil {
		vars["CLAUDE_ENV_FILE"] = e.EnvFile
	}
	argv := e.argv(h)
	cmd := proc.Command(ctx, argv[0], argv[1:]...)
	var stdout, stderr boundedBuffer
	cmd.Dir, cmd.Env = e.Dir, vars.List()
	answer, toAnswer, err := os.Pipe()
	if err != nil {
		return reply{}, fmt.Errorf("could not start: %w", err)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(slices.Clip(input), '\n')), toAnswer, &stderr
	collected := make(chan struct{})
	go func() {
		defer close(collected)
		collect(&stdout, answer)
	}()
	err = cmd.Start()
	if _ = toAnswer.Close(); err != nil {
		return reply{}, fmt.Errorf("could not start: %w", err)
	}
	_ = cmd.Wait() // the status says it; not reading the input is no failure
	_ = answer.SetReadDeadline(time.Now().Add(lingering))
	<-collected
	if stdout.overflowed || stderr.overflowed {
		return reply{}, errTooMuch
	}
	return reply{text.Clean(stdout.String()), text.Clean(stderr.String()), cmd.ProcessState.ExitCode()}, nil
}

// collect reads a hook's answer to its end or, if something that the hook left
// running holds the pipe, to a deadline. On a busy machine that can pass before
// the first read, and a lost answer could be a refusal, so it is renewed twice.
func collect(to io.Writer, pipe *os.File) {
	defer func() { _ = pipe.Close() }()
	for range 3 {
		if _, err := io.Copy(to, pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		_ = pipe.SetReadDeadline(time.Now().Add(lingering))
	}
}

func (e *Engine) argv(h *Handler) []string {
	if h.Args != nil {
		argv := append([]string{h.Command}, h.Args...)
		for i := range argv {
			argv[i] = strings.NewReplacer("${"+projectVar+"}", e.Dir, "$"+projectVar, e.Dir).Replace(argv[i])
		}
		return argv
	}
	if h.Shell == "powershell" {
		return []string{"pwsh", "-NoProfile", "-NonInteractive", "-Command", h.Command}
	}
	shell := "/bin/sh"
	if bash, err := exec.LookPath("bash"); err == nil { // people write [[ ]], which works where sh is bash
		shell = bash
	}
	if strings.ContainsAny(e.Dir, " \t*?[") {
		return []string{shell, "-c", quoteProjectDir(h.Command)}
	}
	return []string{shell, "-c", h.Command}
}

// quoteProjectDir adds the quotes that nobody needs until a path has a space.
func quoteProjectDir(command string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command
	}
	var bare []*syntax.ParamExp
	syntax.Walk(file, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				for _, part := range word.Parts {
					if p, ok := part.(*syntax.ParamExp); ok && p.Param != nil && p.Param.Value == projectVar {
						bare = append(bare, p)
					}
				}
			}
		}
		return true
	})
	slices.SortFunc(bare, func(a, b *syntax.ParamExp) int { return int(b.Pos().Offset()) - int(a.Pos().Offset()) })
	for _, p := range bare {
		start, end := p.Pos().Offset(), p.End().Offset()
		command = command[:start] + `"` + command[start:end] + `"` + command[end:]
	}
	return command
}

var errTooMuch = errors.New("printed more than 16 MB")

type boundedBuffer struct {
	data       []byte
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.overflowed = len(b.data)+len(p) > maxOutput; b.overflowed {
		return 0, errTooMuch // which closes the pipe on the writer
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *boundedBuffer) String() string { return string(b.data) }
