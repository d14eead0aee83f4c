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
	// Pin returns a text as it is or, if it is over limit bytes, its ends and where it is kept.
	Pin func(text string, limit int) string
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
			words = text.Head(words, limit/2) + "\n[History has the middle.]\n" + text.Tail(words, limit/2)
		}
		if words != "" {
			fmt.Fprintf(&out, "\n\n%s (your own words, which rank below the user's):\n%s", label, words)
		}
	}
	own(fmt.Sprintf("Your last answer to the user, at step %d", f.answeredAt), f.lastAnswer, p.Budget/10)
	if p.Kind == journal.BySummary {
		own("Your summary", p.Summary, p.Budget/2)
	} else {
		own("Your summary from an earlier context", f.summary, p.Budget/4)
		own("Your handoff note", p.Summary, p.Budget/10)
	}
	if f.unanswered {
		out.WriteString("\n\nThe user's last message came after all this, and you have not begun on it.")
	}
	return out.String()
}

// messages holds the first request and the last whatever their size. Of the
// others, the latest first, as many as fit get a place, long ones by their ends;
// only then do long ones get their whole text, and pasted material last of all.
func (f *Facts) messages(p Present) string {
	const brief = 2000 // bytes
	shown, left, last := make([]string, len(f.said)), p.Budget, len(f.said)-1
	place := func(i, typedLimit, pastedLimit int, always bool) {
		if m := f.said[i].render(p.Pin, typedLimit, pastedLimit); always || len(m)-len(shown[i]) <= left {
			shown[i], left = m, left-len(m)+len(shown[i])
		}
	}
	if last < 0 {
		return ""
	}
	most := p.Budget / 2
	place(0, most, min(brief, most), true)
	place(last, most, min(brief, most), true)
	for _, limits := range [][2]int{{min(brief, most), min(brief, most)}, {most, min(brief, most)}, {most, most}} {
		for i := last; i >= 0 && left > 0; i-- {
			if i > 0 && i < last || limits[0] == most {
				place(i, limits[0], limits[1], false)
			}
		}
	}
	out := strings.Join(shown, "")
	if kept := len(slices.DeleteFunc(shown, text.Blank)); kept <= last {
		out += fmt.Sprintf("[%d message(s) between the first and the last are left out. History has them, as \"the user\".]\n", len(f.said)-kept)
	}
	return out
}

func (m message) render(pin func(string, int) string, typedLimit, pastedLimit int) string {
	var parts []string
	for _, b := range m.content {
		if b.Pasted {
			parts = append(parts, "<pasted>\n"+defuse(pin(b.Text, pastedLimit))+"\n</pasted>")
		} else if b.Text != "" {
			parts = append(parts, pin(b.Text, typedLimit))
		}
	}
	return fmt.Sprintf("<message step=\"%d\">\n%s\n</message>\n", m.step, strings.Join(parts, "\n"))
}
