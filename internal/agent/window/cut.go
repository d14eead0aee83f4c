package window

import (
	"slices"

	"goppi/internal/model"
	"goppi/internal/store/journal"
)

// cut rewrites the messages so far. Thinking always goes: it is signed together
// with everything before it, and would be refused after any change.
func (w *Window) cut(c *journal.Cut) {
	for i, m := range w.messages {
		content := slices.DeleteFunc(slices.Clone(m.Content), model.Block.IsThinking)
		if c.Media == journal.AllMedia || c.Media == journal.OldMedia && i < len(w.messages)-1 {
			content = replace(content, model.Block.IsMedia, "[This was removed because the server refused the request.] ")
		}
		if c.Unload {
			content, w.loaded = replace(content, isReference, "[A tool was loaded here. The tools have changed since.]"), nil
		}
		w.messages[i] = &model.Message{Role: m.Role, Content: content}
	}
}

func isReference(b model.Block) bool { return b.Type == model.TypeToolReference }

// replace returns content with a note in place of each block that is to go.
func replace(content model.Content, goes func(model.Block) bool, note string) model.Content {
	content = slices.Clone(content)
	for i, b := range content {
		if goes(b) {
			content[i] = model.Text(note + b.Alt)
		} else {
			content[i].Content = replace(b.Content, goes, note)
		}
	}
	return content
}

func hasMedia(content model.Content) bool {
	return slices.ContainsFunc(content, func(b model.Block) bool { return b.IsMedia() || hasMedia(b.Content) })
}

// Remedy returns the smallest cut that may cure a refused request, or nil if
// there is none. Each removes something, so they soon run out.
func (w *Window) Remedy(fault model.Fault) *journal.Cut {
	switch fault {
	case model.BadThinking:
		if slices.ContainsFunc(w.messages, func(m *model.Message) bool { return m.Origin != "" }) {
			return &journal.Cut{Reason: "the server refused earlier thinking"}
		}
	case model.BadMedia:
		first := slices.IndexFunc(w.messages, func(m *model.Message) bool { return hasMedia(m.Content) })
		if first < 0 {
			return nil
		}
		cut := &journal.Cut{Reason: "the server refused an image or document", Media: journal.OldMedia}
		if first == len(w.messages)-1 {
			cut.Media = journal.AllMedia
		}
		return cut
	}
	return nil
}
