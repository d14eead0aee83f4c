package recall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goppi/internal/agent/window"
	"goppi/internal/base/text"
	"goppi/internal/store/journal"
)

// A Present is what the resume message needs beyond the journal.
type Present struct {
	journal.Compaction
	Step      int
	Mode, Cwd string
	Running   []string // commands
	Budget    int      // bytes, for the person's messages
	// Pin returns a text as it is or, if it is huge, its ends and where it is kept.
	Pin func(string) string
}

// Resume returns the message that a fresh context begins with.
func (f *Facts) Resume(p Present) string {
	return fmt.Sprintf("Your context was reset after step %d. The work goes on: take it up where it stands, by the user's messages and the checklists, "+
		"and do not redo or undo what is done. History searches and reads all earlier steps. Read a file again before you rely on it.\n\n"+
		"The user's messages, word for word. Later ones amend earlier ones.\n%s%s", p.Step, f.messages(p), defuse(f.work(p)))
}

// defuse keeps a text that is not the person's from passing for a message of theirs.
func defuse(s string) string {
	return regexp.MustCompile(`(?i)<(\W*(?:message|pasted))`).ReplaceAllString(s, "&lt;$1")
}

// work tells what the model has done and said.
func (f *Facts) work(p Present) string {
	var out strings.Builder
	out.WriteString("\nFrom the journal:\nPermission mode: " + p.Mode + "\nShell folder: " + p.Cwd)
	out.WriteString(window.Latest("Files changed with Edit or Write", f.changed, min(60, p.Budget/500)) + window.Latest("Still running", p.Running, 10))
	if recent := f.commands[max(0, len(f.commands)-p.Budget/2000):]; len(recent) > 0 {
		out.WriteString("\nRecent commands:\n- " + strings.Join(recent, "\n- "))
	}
	own := func(label, words string, limit int) {
		if len(words) > limit {
			words = text.Head(words, limit) + "\n[History has the rest.]"
		}
		if words != "" {
			fmt.Fprintf(&out, "\n\n%s (your own words, which rank below the user's):\n%s", label, words)
		}
	}
	own("Your last answer to the user", f.lastAnswer, p.Budget/10)
	if p.Kind == journal.BySummary {
		own("Your summary", p.Summary, p.Budget/2)
	} else {
		own("Your handoff note", p.Summary, p.Budget/10)
	}
	return out.String()
}

// messages holds the first request and the last whatever their size, and as
// many of the others as fit, the latest first.
func (f *Facts) messages(p Present) string {
	if len(f.said) == 0 {
		return ""
	}
	first := f.said[0].render(p.Pin)
	left := p.Budget - len(first)
	var kept []string
	for i := len(f.said) - 1; i > 0; i-- {
		m := f.said[i].render(p.Pin)
		if left -= len(m); left < 0 && kept != nil {
			kept = append(kept, fmt.Sprintf("[%d message(s) are left out. History has them, in steps %d to %d, as \"the user\".]\n", i, f.said[1].step, f.said[i].step))
			break
		}
		kept = append(kept, m)
	}
	slices.Reverse(kept)
	return first + strings.Join(kept, "")
}

func (m message) render(pin func(string) string) string {
	var parts []string
	for _, b := range m.content {
		if b.Pasted {
			parts = append(parts, "<pasted>\n"+defuse(pin(b.Text))+"\n</pasted>")
		} else if b.Text != "" {
			parts = append(parts, pin(b.Text))
		}
	}
	return fmt.Sprintf("<message step=\"%d\">\n%s\n</message>\n", m.step, strings.Join(parts, "\n"))
}
