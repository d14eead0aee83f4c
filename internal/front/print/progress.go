package print

import (
	"fmt"
	"io"
	"time"

	"goppi/internal/agent/window"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/session"
	"goppi/internal/store/journal"
)

// progress writes to stderr: always what the person must know of, and each
// step too if somebody is watching.
type progress struct {
	out   io.Writer
	steps bool
}

func (p progress) say(format string, args ...any) {
	_, _ = fmt.Fprintln(p.out, text.Printable(fmt.Sprintf(format, args...))) // the work does not depend on it
}

func (p progress) show(e session.Event) {
	switch e.Kind {
	case session.Notice:
		p.say("goppi: %s", e.Text)
	case session.Retrying:
		p.say("goppi: %s", e.Retry.Text)
	case session.CallDenied:
		p.say("goppi: denied %s", window.Describe(*e.Call))
	default:
		if p.steps {
			p.step(e)
		}
	}
}

func (p progress) step(e session.Event) {
	switch e.Kind {
	case session.TurnStarted:
		if e.Start.KeySource == "" {
			p.say("· %s", e.Start.Model)
		} else {
			p.say("· %s, with the key in %s", e.Start.Model, e.Start.KeySource)
		}
	case session.CallStarted:
		p.say("› %s", window.Describe(*e.Call))
	case session.Shaped:
		p.say("· %s", describeShaping(e.Entry))
	case session.TaskChanged:
		if e.Task.Summary != "" {
			p.say("· %s", e.Task.Summary)
		}
	case session.Stored:
		m := e.Entry.Message
		if said := m.Content.Text(); m.StopReason == model.StopToolUse && said != "" {
			p.say("· %s", text.Line(said, 160))
		}
		for _, b := range m.Content {
			if b.IsError {
				p.say("  ✗ %s", text.Line(b.Content.Text(), 160))
			}
		}
	}
}

func describeShaping(e *journal.Entry) string {
	if c := e.Compaction; c != nil {
		return fmt.Sprintf("context of %d tokens ended (%s)", c.PreTokens, c.Kind)
	}
	freed := e.Cut.Trim.Freed
	return fmt.Sprintf("context trimmed; tokens freed: snip %d, microcompact %d, collapse %d", freed.Snip, freed.Microcompact, freed.Collapse)
}

func (p progress) summary(r *session.Result, sessionID string) {
	if len(r.Denied) > 0 {
		p.say("goppi: to let such calls run, use --allowedTools, --permission-mode or --add-dir")
	}
	if !p.steps {
		return
	}
	cost := "cost unknown"
	if dollars := r.Spent.Cost(); dollars != nil {
		cost = fmt.Sprintf("$%.4f", *dollars)
	}
	p.say("· %s, %d tokens in (%d cached), %d out, %s, session %s",
		r.Duration.Round(100*time.Millisecond), r.Usage.Prompt(), r.Usage.CacheRead, r.Usage.Output, cost, sessionID)
}
