// Package pdftext extracts the text of PDF files.
//
// On a damaged file the PDF library can loop for ever, overflow the stack or ask
// for more memory than there is, and Go recovers from none of these. So the work
// is done by a second copy of the running program, which can be killed. A
// program that uses this package starts its main function with ServeIfChild.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"time"

	"goppi/internal/base/codec"
)

const (
	childFlag = "--internal-pdf-text"
	timeLimit = 20 * time.Second
	maxHeap   = 1 << 30
	maxStack  = 32 << 20
)

// A Document is the text of some pages of a PDF.
type Document struct {
	Pages     []string
	PageCount int // of the whole file
	Encrypted bool
	Damaged   bool // some page could not be read to its end
}

type reply struct {
	Document Document
	Error    string
}

// Extract returns the text of the pages from first to last, counted from 1, or
// of as many of them as there are.
func Extract(ctx context.Context, pdf []byte, first, last int) (Document, error) {
	self, err := os.Executable()
	if err != nil {
		return Document{}, err
	}
	child := exec.CommandContext(ctx, self, childFlag, fmt.Sprintf("%d-%d", first, last))
	child.Env = []string{} // it has no use for the user's keys
	child.Stdin = bytes.NewReader(pdf)
	out, err := child.Output()
	if ctx.Err() != nil {
		return Document{}, ctx.Err()
	}
	var r reply
	if err == nil {
		err = codec.Decode(out, &r)
	}
	if err != nil {
		return Document{}, fmt.Errorf("the PDF is damaged, or needs too much time or memory (%w)", err)
	}
	if r.Error != "" {
		return Document{}, errors.New(r.Error)
	}
	return r.Document, nil
}

// ServeIfChild does the work and exits if Extract started this process.
// Otherwise it returns at once.
func ServeIfChild() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	debug.SetMaxStack(maxStack)
	go exitAtLimits()
	doc, err := serve(os.Args[2], os.Stdin)
	r := reply{Document: doc}
	if err != nil {
		r.Error = err.Error()
	}
	_, _ = os.Stdout.Write(codec.Encode(r)) // the parent notices a short reply
	os.Exit(0)
}

func serve(pages string, from io.Reader) (Document, error) {
	var first, last int
	if _, err := fmt.Sscanf(pages, "%d-%d", &first, &last); err != nil {
		return Document{}, err
	}
	data, err := io.ReadAll(from)
	if err != nil {
		return Document{}, err
	}
	return parse(data, first, last)
}

// exitAtLimits runs in the child, so that the limits hold even if the parent dies.
func exitAtLimits() {
	start := time.Now()
	for range time.Tick(50 * time.Millisecond) {
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		if memory.HeapAlloc > maxHeap || time.Since(start) > timeLimit {
			os.Exit(1)
		}
	}
}
