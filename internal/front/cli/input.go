package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"goppi/internal/base/text"
	"goppi/internal/model"
)

const (
	maxInput = 10 << 20
	// stdinPatience is how long a pipe may be silent before goppi says so.
	stdinPatience = 3 * time.Second
)

// readPrompt returns the prompt in the arguments, and then what is piped in.
func readPrompt(p Process, args []string) (model.Content, error) {
	typed := model.Text(text.Clean(strings.Join(args, " ")))
	piped, err := readPiped(p, typed.Text != "")
	if err != nil {
		return nil, fmt.Errorf("piped input: %w", err)
	}
	// Beside a typed prompt it is material to work on, and speaks for nobody.
	material := model.Block{Type: model.TypeText, Text: piped, Pasted: !text.Blank(typed.Text)}
	return slices.DeleteFunc(model.Content{typed, material}, func(b model.Block) bool { return text.Blank(b.Text) }), nil
}

func missingPrompt(f *flags, prompt model.Content) error {
	switch {
	case len(prompt) > 0:
		return nil
	case len(f.allowed) > 1 || len(f.denied) > 1 || len(f.tools) > 1:
		return errors.New("no prompt: a list flag such as --allowedTools takes all the words after it, so put the prompt first, or after --")
	}
	return errors.New("no prompt: give one as an argument, or pipe one in")
}

func readPiped(p Process, optional bool) (string, error) {
	info, err := p.Stdin.Stat()
	if err != nil || info.Mode()&fs.ModeCharDevice != 0 || info.IsDir() {
		return "", nil // closed, a terminal or /dev/null
	}
	input := bufio.NewReader(p.Stdin)
	begun := make(chan struct{})
	go func() {
		_, _ = input.Peek(1) // reading will meet the same error
		close(begun)
	}()
	select {
	case <-begun:
	case <-time.After(stdinPatience):
		if optional && leftOpen(info) {
			p.warn("stdin is open and silent, so it is ignored; start goppi with </dev/null to skip this wait")
			return "", nil
		}
		p.warn("waiting for piped input")
		<-begun
	}
	piped, err := text.Read(input, maxInput)
	if strings.ContainsRune(piped, 0) {
		return "", errors.New("it is not text; save it to a file, and name the file in the prompt")
	}
	return piped, err
}

// leftOpen tells a stdin that the starting program just never closed from
// "slow-command | goppi", whose input must not be lost. Programs connect their
// children with sockets or hold the pipe's other end; a shell does neither.
func leftOpen(stdin fs.FileInfo) bool {
	held, _ := filepath.Glob("/proc/" + strconv.Itoa(os.Getppid()) + "/fd/*")
	return stdin.Mode()&fs.ModeSocket != 0 || slices.ContainsFunc(held, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, stdin)
	})
}
