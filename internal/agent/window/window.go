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
	Context *journal.Context
	turns   []turn        // the user's and the assistant's in turn
	open    []model.Block // the last answer's calls that have no result yet
	loaded  []model.ToolSpec

	step  int // how many answers the session has had
	cutAt int // the step of the last cut
	size  size
	// unlisted is the tokens added since the model last heard of the checklists,
	// and listed says that it has them whole.
	unlisted int
	listed   bool
}

// A turn is a message and its step, which for the user's is that of the answer before.
type turn struct {
	*model.Message
	step int
}

// Apply takes in the next entry.
func (w *Window) Apply(e *journal.Entry) {
	switch e.Type {
	case journal.TypeContext:
		w.Context = e.Context
		w.measure()
	case journal.TypeSystem:
		if e.Compaction != nil {
			*w = Window{Context: w.Context, step: w.step, cutAt: w.step}
			w.measure()
		}
	case journal.TypeCut:
		w.cut(e.Cut)
	case journal.TypeAssistant:
		w.size.calibrate(e.Message.Usage)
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
	messages := make([]*model.Message, len(w.turns))
	for i, t := range w.turns {
		messages[i] = t.Message
	}
	return model.Request{System: w.Context.System, Tools: tools, Messages: messages}
}

// Step returns the number of the last answer.
func (w *Window) Step() int { return w.step }

// Lists reports whether the model has the checklists whole, and how many tokens
// have been added since it last heard of them.
func (w *Window) Lists() (whole bool, since int) { return w.listed, w.unlisted }

// Unanswered returns the calls that still need a result.
func (w *Window) Unanswered() []model.Block { return slices.Clone(w.open) }

// Empty reports whether nothing has been said in this context.
func (w *Window) Empty() bool { return len(w.turns) == 0 }

func (w *Window) endsWith(role string) bool {
	return !w.Empty() && w.turns[len(w.turns)-1].Role == role
}

func (w *Window) addAnswer(m *model.Message) {
	defer func() { w.step++ }()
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
		w.extend(model.Note(model.TagNote, lostMessage))
	}
	w.turns = append(w.turns, turn{&model.Message{Role: model.Assistant, Content: content, Origin: m.Origin}, w.step + 1})
	w.grow(content...)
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
		if b.Type == model.TypeText && b.Alt != "" {
			b.Text = b.Alt
		}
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
	next := turn{&model.Message{Role: model.User}, w.step}
	if last := len(w.turns) - 1; last >= 0 {
		if next.step = w.turns[last].step; w.endsWith(model.User) {
			next.Content, w.turns = w.turns[last].Content, w.turns[:last]
		}
	}
	next.Content = append(next.Content, b)
	w.turns = append(w.turns, next)
	if w.grow(b); b.Tag == model.TagLists {
		w.listed, w.unlisted = true, 0
	}
}

func (w *Window) grow(blocks ...model.Block) {
	added := Tokens(blocks...)
	w.size.estimate += added
	w.unlisted += added
}

// Clone returns a window that can change without changing w.
func (w *Window) Clone() *Window {
	clone := *w
	clone.turns, clone.open, clone.loaded = slices.Clone(w.turns), slices.Clone(w.open), slices.Clone(w.loaded)
	if last := len(w.turns) - 1; last >= 0 {
		clone.turns[last].Message = &model.Message{Role: w.turns[last].Role, Content: slices.Clip(w.turns[last].Content)}
	}
	return &clone
}
