package window

import (
	"slices"

	"goppi/internal/model"
	"goppi/internal/store/journal"
)

// cut rewrites the messages so far. Thinking always goes: it is signed together
// with everything before it, and would be refused after any change.
func (w *Window) cut(c *journal.Cut) {
	if c.Trim != nil {
		w.trim(c.Trim)
	}
	for i, m := range w.turns {
		content := slices.DeleteFunc(slices.Clone(m.Content), model.Block.IsThinking)
		if c.Media == journal.AllMedia || c.Media == journal.OldMedia && i < len(w.turns)-1 {
			content = replace(content, model.Block.IsMedia, "[This was removed because the server refused the request.] ")
		}
		if c.Unload {
			content, w.loaded = replace(content, isReference, "[A tool was loaded here. The tools have changed since.]"), nil
		}
		w.turns[i].Message = &model.Message{Role: m.Role, Content: content}
	}
	w.cutAt = w.step
	w.measure()
}

func (w *Window) trim(t *journal.Trim) {
	// A loaded tool must outlast the result that loaded it.
	for i := range w.loaded {
		w.loaded[i].Deferred = false
	}
	var kept []turn
	folds := t.Folds
	for _, m := range w.turns {
		for len(folds) > 0 && folds[0].To < m.step {
			folds = folds[1:]
		}
		content := slices.DeleteFunc(replace(m.Content, isReference, "[A tool was loaded.]"), func(b model.Block) bool { return b.Tag == model.TagLists })
		for i, b := range content {
			if line, ok := t.Results[b.ToolUseID]; ok {
				content[i].Content = model.Content{model.Text(line)}
			}
		}
		if len(folds) == 0 || m.step < folds[0].From || len(kept) == 0 {
			if len(content) == 0 {
				content = model.Content{model.Note(model.TagNote, "Go on.")}
			}
			kept = append(kept, turn{&model.Message{Role: m.Role, Content: content}, m.step})
		} else if last := kept[len(kept)-1]; m.Role == model.User {
			if m.step == folds[0].To {
				last.Content = append(last.Content, model.Note(model.TagLasting, folds[0].Text))
			}
			last.Content = append(last.Content, lasting(content)...)
		}
	}
	w.turns, w.listed = kept, false
}

// lasting returns what no fold takes from a turn of the user's: the person's
// own words, and instructions.
func lasting(content model.Content) model.Content {
	return slices.DeleteFunc(slices.Clone(content), func(b model.Block) bool {
		return b.Type == model.TypeToolResult || b.Tag == model.TagNote || b.Tag == model.TagLists
	})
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
		if slices.ContainsFunc(w.turns, func(m turn) bool { return m.Origin != "" }) {
			return &journal.Cut{Reason: "the server refused earlier thinking"}
		}
	case model.BadMedia:
		first := slices.IndexFunc(w.turns, func(m turn) bool { return hasMedia(m.Content) })
		if first < 0 {
			return nil
		}
		cut := &journal.Cut{Reason: "the server refused an image or document", Media: journal.OldMedia}
		if first == len(w.turns)-1 {
			cut.Media = journal.AllMedia
		}
		return cut
	}
	return nil
}
