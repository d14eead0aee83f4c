package window

import (
	"goppi/internal/model"
)

// BytesPerToken is the usual rate for code and English.
const BytesPerToken = 4

// size is the tokens of the next request.
type size struct {
	estimate int
	fixed    int // of that, the system prompt and tools
	missed   int // by how much the estimate fell short of the server's last count
}

func (s *size) calibrate(u *model.Usage) {
	if u != nil && u.Prompt() > 0 {
		s.missed = max(0, u.Prompt()-s.estimate)
	}
}

// Tokens estimates the size of some blocks.
func Tokens(blocks ...model.Block) int {
	const framing, picture, pdfBytesPerToken = 4, 1600, 40
	total := 0
	for _, b := range blocks {
		total += framing + (len(b.Text)+len(b.Name)+len(b.Input))/BytesPerToken + Tokens(b.Content...)
		switch {
		case b.Thinking != nil:
			total += len(*b.Thinking) / BytesPerToken
		case b.Spec != nil:
			total += specTokens(*b.Spec)
		case b.Type == model.TypeImage:
			total += picture
		case b.Source != nil:
			total += max(picture, len(b.Source.Data)/pdfBytesPerToken)
		}
	}
	return total
}

func specTokens(specs ...model.ToolSpec) (total int) {
	for _, spec := range specs {
		total += (len(spec.Name) + len(spec.Description) + len(spec.Schema)) / BytesPerToken
	}
	return total
}

// measure counts everything again, after a change.
func (w *Window) measure() {
	before := w.size
	w.size = size{}
	if w.Context != nil {
		w.size.fixed = len(w.Context.System)/BytesPerToken + specTokens(w.Context.Tools...)
	}
	w.size.estimate = w.size.fixed
	for _, t := range w.turns {
		w.size.estimate += Tokens(t.Content...)
	}
	if before.estimate > 0 {
		w.size.missed = int(float64(before.missed) * float64(w.size.estimate) / float64(before.estimate))
	}
}

// Tokens returns the size of the next request: the server's last count, if it
// gave one, and an estimate of what has been added.
func (w *Window) Tokens() int { return w.size.estimate + w.size.missed }

// A Part is one kind of content, and its estimated size.
type Part struct {
	Name   string
	Tokens int
}

// Parts says what fills the window. They add up to Tokens.
func (w *Window) Parts() []Part {
	const system, tools, instructions, lists, person, answers, results, notes, missed = 0, 1, 2, 3, 4, 5, 6, 7, 8
	parts := []Part{
		system: {Name: "System prompt"}, tools: {Name: "Tools"}, instructions: {Name: "Instructions and what was carried over"},
		lists: {Name: "Checklists"}, person: {Name: "Your messages"}, answers: {Name: "The model's answers"},
		results: {Name: "Tool results"}, notes: {Name: "Notes"}, missed: {"Counted by the server beyond these", w.size.missed},
	}
	if w.Context != nil {
		parts[tools].Tokens = specTokens(w.Context.Tools...)
		parts[system].Tokens = w.size.fixed - parts[tools].Tokens
	}
	for _, t := range w.turns {
		for _, b := range t.Content {
			part := map[string]int{"": person, model.TagLasting: instructions, model.TagLists: lists, model.TagNote: notes}[b.Tag]
			if t.Role == model.Assistant {
				part = answers
			} else if b.Type == model.TypeToolResult {
				part = results
			}
			parts[part].Tokens += Tokens(b)
		}
	}
	return parts
}
