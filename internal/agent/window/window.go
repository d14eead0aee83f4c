// Package window is what the model sees: a projection of the journal that any
// API accepts, whatever is missing from the journal. It only grows, except at
// a cut.
package window

import (
	"slices"

	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/store/journal"
)

// What stands in for a part that a damaged journal lacks.
const (
	lostResult  = "The result of this call was lost. Check its effect before you repeat it."
	lostMessage = "A message was lost here."
)

// A Window is a fold of journal entries. The zero value is empty.
type Window struct {
	Context  *journal.Context
	messages []*model.Message // the user's and the assistant's in turn
	open     []model.Block    // the last answer's calls that have no result yet
	loaded   []model.ToolSpec
}

// Apply takes in the next entry.
func (w *Window) Apply(e *journal.Entry) {
	switch e.Type {
	case journal.TypeContext:
		w.Context = e.Context
	case journal.TypeCut:
		w.cut(e.Cut)
	case journal.TypeAssistant:
		w.addAnswer(e.Message)
	case journal.TypeUser:
		for _, b := range e.Message.Content {
			w.addUserBlock(b)
		}
	}
}

// Request returns the system prompt, tools and messages to send next.
func (w *Window) Request() model.Request {
	tools := w.Context.Tools
	for _, spec := range w.loaded {
		if !slices.ContainsFunc(tools, func(t model.ToolSpec) bool { return t.Name == spec.Name }) {
			tools = append(slices.Clip(tools), spec)
		}
	}
	return model.Request{System: w.Context.System, Tools: tools, Messages: slices.Clone(w.messages)}
}

// Unanswered returns the calls that still need a result.
func (w *Window) Unanswered() []model.Block { return slices.Clone(w.open) }

// Empty reports whether nothing has been said yet.
func (w *Window) Empty() bool { return len(w.messages) == 0 }

func (w *Window) endsWith(role string) bool {
	return !w.Empty() && w.messages[len(w.messages)-1].Role == role
}

func (w *Window) addAnswer(m *model.Message) {
	content := slices.DeleteFunc(slices.Clone(m.Content), blank)
	// Thinking that leads to nothing is refused when it is sent back.
	for len(content) > 0 && content[len(content)-1].IsThinking() {
		content = content[:len(content)-1]
	}
	if len(content) == 0 {
		return
	}
	w.closeCalls()
	if !w.endsWith(model.User) {
		w.extend(model.Note(lostMessage))
	}
	w.messages = append(w.messages, &model.Message{Role: model.Assistant, Content: content, Origin: m.Origin})
	w.open = content.Calls()
}

func blank(b model.Block) bool {
	return b.Type == model.TypeText && text.Blank(b.Text) || b.IsMedia() && b.Source == nil
}

func (w *Window) addUserBlock(b model.Block) {
	if blank(b) {
		return
	}
	if b.Type != model.TypeToolResult {
		w.closeCalls() // results must come first
		w.extend(b)
		return
	}
	i := slices.IndexFunc(w.open, func(call model.Block) bool { return call.ID == b.ToolUseID })
	if i < 0 {
		return
	}
	w.open = slices.Delete(w.open, i, i+1)
	b.Content = slices.DeleteFunc(slices.Clone(b.Content), blank)
	for _, inner := range b.Content {
		if inner.Spec != nil {
			w.loaded = append(w.loaded, *inner.Spec)
		}
	}
	w.extend(b)
}

func (w *Window) closeCalls() {
	for _, call := range w.open {
		w.extend(model.Block{Type: model.TypeToolResult, ToolUseID: call.ID, IsError: true, Content: model.Content{model.Text(lostResult)}})
	}
	w.open = nil
}

// extend adds to the user's turn. It replaces the message, since clients
// remember a message's encoding by its address.
func (w *Window) extend(b model.Block) {
	var before model.Content
	if w.endsWith(model.User) {
		last := len(w.messages) - 1
		before, w.messages = w.messages[last].Content, w.messages[:last]
	}
	w.messages = append(w.messages, &model.Message{Role: model.User, Content: append(before, b)})
}
