package receipt

import (
	"fmt"
	"strings"
	"time"

	"goppi/internal/base/text"
)

const shownNames = 8

// String returns the receipt for a person.
func (r *Receipt) String() string {
	out := strings.ToUpper(r.State) + ": " + text.Line(r.Reason, 400)
	if r.Needs != "" {
		out += "\n  needs: " + text.Line(r.Needs, 1000)
	}
	for _, tried := range r.Tried {
		out += "\n  tried: " + text.Line(tried, 400)
	}
	return out + r.Evidence() + History(r.SendBacks)
}

// History returns a line, after a line break, for each send-back.
func History(sendBacks []SendBack) (out string) {
	for _, s := range sendBacks {
		out += fmt.Sprintf("\n  sent back (%s): %s", s.Kind, text.Line(s.Reason, 200))
	}
	return out
}

// Evidence returns the lines, each after a line break, that say what goppi saw itself.
func (r *Receipt) Evidence() (out string) {
	for _, c := range r.Checks {
		out += c.lines()
	}
	for _, t := range r.Touched {
		out += "\n  ! " + t.What + ": " + text.Line(t.Path, 200)
	}
	if r.Tree == "" {
		return out
	}
	out += fmt.Sprintf("\n  tree %.12s, %d file(s) changed since %.12s", r.Tree, r.FilesChanged, r.Base)
	if r.Touched == nil && r.FilesChanged > 0 {
		out += "; no existing test was touched"
	}
	return out
}

func (c Check) lines() string {
	mark, notes := "✗", []string{"the " + c.ChosenBy + "'s", c.ending()}
	if c.Passed {
		mark = "✓"
	}
	if c.ExitCode != nil {
		notes = append(notes, (time.Duration(c.Millis) * time.Millisecond).String())
	}
	if c.Reused {
		notes = append(notes, "from an earlier run on this tree")
	}
	if c.Retried {
		notes = append(notes, "flaky: passed on a retry")
	}
	out := fmt.Sprintf("\n  %s %s (%s)", mark, text.Line(c.Command, 200), strings.Join(notes, ", "))
	if c.Problem != "" {
		out += "\n      " + text.Line(c.Problem, 400)
	}
	if out += names("flaky", c.Flaky); c.Before != nil {
		out += "\n      before the work: " + c.Before.ending()
	}
	if t := c.Tests; t == nil {
		out += names("failed", c.Failed)
	} else if out += names("failed before, pass now", t.Fixed) + names("new", t.New) + names("broke", t.Broke) +
		names("inherited failures", t.Inherited) + names("gone", t.Gone) + names("now skipped", t.Skipped); len(t.Broke)+len(t.Gone)+len(t.Skipped) == 0 {
		out += "\n      nothing broke"
	}
	if c.Original != nil {
		out += "\n      the original tests on the new code: " + c.Original.ending() + names("  of those, failed", c.Original.Failed)
	}
	return out
}

func (r Run) ending() string {
	if r.ExitCode == nil {
		return "no exit code"
	}
	return fmt.Sprint("exit code ", *r.ExitCode)
}

func names(label string, tests []string) string {
	if len(tests) == 0 {
		return ""
	}
	list := text.Line(strings.Join(tests[:min(len(tests), shownNames)], ", "), 1000)
	if len(tests) > shownNames {
		list += fmt.Sprintf(" and %d more", len(tests)-shownNames)
	}
	return "\n      " + label + ": " + list
}
