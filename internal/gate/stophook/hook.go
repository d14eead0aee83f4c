// Package stophook is the gate as a hook of Claude Code's. Each event is a
// process of its own, so what the gate remembers is kept in a file.
package stophook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"goppi/internal/base/atomicfile"
	"goppi/internal/base/codec"
	"goppi/internal/gate"
	"goppi/internal/guard/hook"
	"goppi/internal/store/journal"
	"goppi/internal/store/receipt"
)

// An Input is what a hook is told.
type Input struct {
	Event      string `json:"hook_event_name"`
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Closing    string `json:"last_assistant_message"`
	SentBack   bool   `json:"stop_hook_active"`
}

// An Output is the hook's answer.
type Output struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Message  string `json:"systemMessage,omitempty"` // for the person
}

// Store returns the place of the receipts under a data folder.
func Store(dataDir string) journal.Store { return journal.Store(filepath.Join(dataDir, "gate")) }

// Handle answers one event. A prompt marks where the work begins, and a stop is reviewed.
func Handle(ctx context.Context, in Input, host gate.Host, checks []gate.Check, store journal.Store) (out Output, err error) {
	id, err := uuid.Parse(in.SessionID)
	if err != nil || in.Event != hook.Stop && in.Event != hook.UserPromptSubmit {
		return out, fmt.Errorf("want the input of a %s or %s hook, with a session_id; \"goppi gate --init\" sets that up", hook.Stop, hook.UserPromptSubmit)
	}
	receipts := store.Path(host.Root, id.String())
	g, memory := &gate.Gate{Host: host}, receipts+".progress"
	if saved, err := os.ReadFile(memory); err == nil && codec.Decode(saved, &g.Progress) != nil || !in.SentBack {
		g.Progress = gate.Progress{Base: g.Base, Began: g.Began}
	}
	unknownStart := !g.HasBase(ctx)
	if unknownStart {
		if err := g.Begin(ctx, nil); err != nil {
			return out, err
		}
	}
	if in.Event == hook.Stop {
		claim, work := readTranscript(in)
		work.Checks, work.Demanded = checks, unknownStart
		if out, err = review(ctx, g, claim, work, receipts); err != nil {
			return out, err
		}
	}
	return out, errors.Join(os.MkdirAll(filepath.Dir(memory), 0o700), atomicfile.Write(memory, codec.Encode(g.Progress), 0o600))
}

func review(ctx context.Context, g *gate.Gate, claim gate.Claim, work gate.Work, receipts string) (Output, error) {
	sendBack, r, err := g.Review(ctx, claim, work)
	if err != nil {
		return Output{}, err
	}
	if r == nil {
		return Output{Decision: "block", Reason: sendBack + " To do so, begin your answer with " + blockedWord + "."}, nil
	}
	if g.Progress = (gate.Progress{Base: g.Base, Began: g.Began}); r.Settles() {
		g.Base = ""
	}
	if r.State == receipt.Unchecked && r.FilesChanged == 0 {
		return Output{}, nil // a receipt for every answer would be noise
	}
	return Output{Message: "goppi gate: " + r.String()}, keep(receipts, r)
}

func keep(path string, r *receipt.Receipt) error {
	j, _, err := journal.Open(path, func(*journal.Entry) {})
	if errors.Is(err, fs.ErrNotExist) {
		j, err = journal.Create(path)
	}
	if err != nil {
		return err
	}
	return errors.Join(j.Append(&journal.Entry{Type: journal.TypeEnding, Timestamp: journal.Now(), Receipt: r}), j.Close())
}
