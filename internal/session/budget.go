package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"goppi/internal/agent/window"
	"goppi/internal/base/atomicfile"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// budget is the first shaper. Each tool keeps its own result short; this holds
// the results of one answer, together, to two fifths of the window, or less if
// what a context starts with leaves little room.
func (t *turn) budget(o tool.Outcome) (tool.Outcome, int) {
	const leastShown = 1000 // bytes
	share := t.room() * 2 / 5
	_ = t.do(func() error {
		share = min(share, max(t.room()/8, (t.room()*UsualResetPercent/100-t.log.startTokens)*3/5))
		return nil
	})
	outputs := &tool.Outputs{Dir: t.pipeline.Outputs.Dir, Limit: max(leastShown, (share-t.arrived)*window.BytesPerToken)}
	if whole := o.Content.Text(); len(whole) > outputs.Limit {
		others := slices.DeleteFunc(slices.Clone(o.Content), func(b model.Block) bool { return b.Type == model.TypeText })
		o.Content, o.Saw = append(model.Content{model.Text(outputs.Shorten(whole))}, others...), nil
	}
	t.arrived += window.Tokens(o.Content...)
	return o, int(outputs.Withheld.Load()+t.pipeline.Outputs.Withheld.Swap(0)) / window.BytesPerToken
}

// promptEntry keeps a message whole in the journal, even where it would take
// so much of the window that the model is sent only its ends.
func (t *turn) promptEntry(prompt model.Content) *journal.Entry {
	prompt = slices.Clone(prompt)
	for i, b := range prompt {
		if short := t.keepAsFile(b.Text, t.room()*2/5*window.BytesPerToken); short != b.Text {
			prompt[i].Alt = short
		}
	}
	return userEntry(prompt)
}

// keepAsFile returns a text of the person's as it is or, if it is over limit
// bytes, its ends and a pointer to all of it.
func (s *Session) keepAsFile(whole string, limit int) string {
	if len(whole) <= limit {
		return whole
	}
	const longestEnd = 4000
	dir, end := s.pipeline.Outputs.Dir, min(limit/5, longestEnd)
	path := filepath.Join(dir, fmt.Sprintf("paste-%.8x.txt", sha256.Sum256([]byte(whole))))
	rest := "Read or Grep all of it in " + path
	if _, err := os.Stat(path); err != nil && errors.Join(os.MkdirAll(dir, 0o700), atomicfile.Write(path, []byte(whole), 0o600)) != nil {
		rest = "History has all of it"
	}
	return fmt.Sprintf("%s\n\n[The middle of these %d bytes is left out. %s]\n\n%s", text.Head(whole, end), len(whole), rest, text.Tail(whole, end))
}
