package window

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"goppi/internal/base/codec"
	"goppi/internal/base/seeded"
	"goppi/internal/model"
	"goppi/internal/store/journal"
)

func entry(role string, content ...model.Block) *journal.Entry {
	return &journal.Entry{Type: role, Transcript: &journal.Transcript{Message: &model.Message{Role: role, Content: content}}}
}

// anyEntry draws messages in any order, as a journal with holes would have them.
func anyEntry(t *rapid.T, calls *int) *journal.Entry {
	said := model.Text(rapid.SampledFrom([]string{"", " ", "text"}).Draw(t, "text"))
	switch rapid.IntRange(0, 2).Draw(t, "kind") {
	case 0:
		return entry(model.User, said)
	case 1:
		id := fmt.Sprint(*calls - rapid.IntRange(0, 3).Draw(t, "back"))
		return entry(model.User, model.Block{Type: model.TypeToolResult, ToolUseID: id, Content: model.Content{said}})
	}
	content := model.Content{model.Thought("hmm", "signature"), said}
	for range rapid.IntRange(0, 3).Draw(t, "calls") {
		*calls++
		content = append(content, model.Block{Type: model.TypeToolUse, ID: fmt.Sprint(*calls)})
	}
	return entry(model.Assistant, content...)
}

func TestAnyJournalGivesAValidHistoryThatOnlyGrows(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		w, calls := Window{Context: &journal.Context{}}, 0
		for range rapid.IntRange(0, 20).Draw(t, "entries") {
			before := w.Request()
			encoded := codec.Encode(before.Messages)
			w.Apply(anyEntry(t, &calls))
			if !slices.Equal(encoded, codec.Encode(before.Messages)) {
				t.Fatal("an earlier request was changed")
			}
			for i, m := range before.Messages {
				if diff := cmp.Diff(m.Content, w.turns[i].Content[:len(m.Content)]); diff != "" {
					t.Fatalf("message %d changed: %s", i, diff)
				}
			}
		}
		w.Apply(entry(model.User, model.Text("go on")))
		checkValid(t, w.Request().Messages)
	})
}

func TestSqueezingKeepsAValidHistoryAndThePersonsWords(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		w, calls := Window{Context: &journal.Context{}}, 0
		var said []string
		for i := range rapid.IntRange(1, 60).Draw(t, "entries") {
			e := anyEntry(t, &calls)
			if b := &e.Message.Content[0]; b.Type == model.TypeToolResult {
				b.Content = model.Content{model.Text(strings.Repeat("output\n", 200))}
			}
			if w.Apply(e); rapid.IntRange(0, 5).Draw(t, "speaks") > 0 {
				continue
			}
			said = append(said, fmt.Sprint("said ", i))
			w.Apply(entry(model.User, model.Text(said[len(said)-1])))
			before := w.Tokens()
			if cut, after := w.Squeeze(rapid.IntRange(500, 8000).Draw(t, "room")); cut != nil {
				if w.Apply(&journal.Entry{Type: journal.TypeCut, Cut: cut}); w.Tokens() >= before || w.Tokens() > after+1 {
					t.Fatalf("%d tokens became %d; %d were promised", before, w.Tokens(), after)
				}
			}
			checkValid(t, w.Request().Messages)
		}
		var kept []string
		for _, m := range w.Request().Messages {
			for _, b := range m.Content {
				if strings.HasPrefix(b.Text, "said ") {
					kept = append(kept, b.Text)
				}
			}
		}
		if !slices.Equal(kept, said) {
			t.Fatalf("the person said %q, and %q is left", said, kept)
		}
	})
}

func checkValid(t *rapid.T, messages []*model.Message) {
	var open []string
	for i, m := range messages {
		if want := []string{model.User, model.Assistant}[i%2]; m.Role != want || len(m.Content) == 0 {
			t.Fatalf("message %d is %+v, want one of the %s", i, m, want)
		}
		if m.Content[len(m.Content)-1].IsThinking() {
			t.Fatalf("message %d ends in thinking", i)
		}
		for _, b := range m.Content {
			switch at := slices.Index(open, b.ToolUseID); {
			case blank(b) || slices.ContainsFunc(b.Content, blank):
				t.Fatalf("message %d has an empty block", i)
			case b.Type == model.TypeToolResult && at < 0:
				t.Fatalf("message %d answers no call", i)
			case b.Type == model.TypeToolResult:
				open = slices.Delete(open, at, at+1)
			case b.Type == model.TypeToolUse:
				open = append(open, b.ID)
			case len(open) > 0:
				t.Fatalf("message %d goes on before %q have results", i, open)
			}
		}
	}
}
