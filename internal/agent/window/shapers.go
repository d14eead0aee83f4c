package window

import (
	"fmt"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/store/journal"
)

const (
	// The latest steps are what the model is working with, and only a snip
	// touches them: this many tokens, or a fifth of a small window.
	recentTokens = 20000
	recentSteps  = 3
	// Old steps are folded once what is left of them is this large.
	foldTokens = 16000
	// shortResult is the size up to which a result is no longer than its stand-in.
	shortResult = 60
	// leastWorth is the size of window below which no cut is worth its risk.
	leastWorth = 40000
	// planEvery so many steps is often enough, as rent builds up slowly.
	planEvery = 3
)

// Prices relative to plain input, as Anthropic's cache has them. Others are
// near enough, and a local server pays in time what these cost in money.
const (
	cacheRead, cacheWrite = 0.1, 1.25
	// readAgain is the share of what is cut that the model is assumed to fetch again.
	readAgain = 0.25
)

// A step is one answer and the user's turn behind it.
type step struct {
	number        int
	answer, reply model.Content
}

// An exchange is a call and its result.
type exchange struct {
	step         int
	call, result model.Block
}

// A plan is a trim in the making.
type plan struct {
	journal.Trim
	steps []step
	old   int // how many of them are not recent
	// rent is what the freed tokens have cost in cache reads since they could have gone.
	rent float64
}

// Shape returns the cut at which snip, microcompact and collapse together pay
// for the cache that it loses, or nil. Like a skier who buys once the rent has
// reached the price, it waits until keeping has cost as much as cutting would.
func (w *Window) Shape(room int) *journal.Cut {
	if w.Tokens() < min(leastWorth, room/2) || w.step%planEvery != 0 {
		return nil
	}
	p := w.plan(room, false)
	freed := p.Freed.Total()
	rewritten := w.size.estimate - w.size.fixed - freed
	if price := float64(rewritten)*(cacheWrite-cacheRead) + float64(freed)*readAgain*cacheWrite; p.rent < price || freed < w.size.estimate/4 {
		return nil
	}
	return p.cut()
}

// Squeeze returns the cut that frees the most, whatever it costs, and the size
// of the window after it. The cut is nil if it would free nothing.
func (w *Window) Squeeze(room int) (cut *journal.Cut, after int) {
	p := w.plan(room, true)
	if p.Freed.Total() <= 0 {
		return nil, w.Tokens()
	}
	return p.cut(), int(float64(w.Tokens()) * (1 - float64(p.Freed.Total())/float64(w.size.estimate)))
}

func (p *plan) cut() *journal.Cut {
	return &journal.Cut{Reason: "old steps were trimmed", Trim: &p.Trim}
}

func (w *Window) plan(room int, pressed bool) *plan {
	p := &plan{Trim: journal.Trim{Results: map[string]string{}}}
	for i := 1; i+1 < len(w.turns); i += 2 {
		p.steps = append(p.steps, step{w.turns[i].step, w.turns[i].Content, w.turns[i+1].Content})
	}
	least := recentSteps
	if pressed {
		least = 1
	}
	p.old = len(p.steps)
	for recent := 0; p.old > 0; p.old-- {
		recent += Tokens(p.steps[p.old-1].answer...) + Tokens(p.steps[p.old-1].reply...)
		if recent > min(recentTokens, room/5) && len(p.steps)-p.old >= least {
			break
		}
	}
	left := p.shrink(w.step, w.cutAt)
	if pressed || left > min(foldTokens, room/10) {
		p.collapse(left, w.step-w.cutAt)
	}
	return p
}

// shrink snips and microcompacts, and returns the size of what is left of the old steps.
func (p *plan) shrink(now, lastCut int) (left int) {
	later := map[string]int{} // the next step at which a call was repeated, or a file rewritten
	for i := len(p.steps) - 1; i >= 0; i-- {
		s, gone := p.steps[i], 0
		exchanges := s.exchanges()
		for _, x := range exchanges {
			size := Tokens(x.result.Content...)
			if size <= shortResult {
				continue
			}
			line, since, freed := "", 0, &p.Freed.Snip
			if by := x.supersededBy(later); by > 0 {
				line, since = fmt.Sprintf("[Superseded by step %d.]", by), by
			} else if i < p.old {
				line, since, freed = x.oneLine(), now-(p.steps[p.old-1].number-s.number), &p.Freed.Microcompact
			} else {
				continue
			}
			saved := size - Tokens(model.Text(line))
			p.Results[x.call.ID], *freed, gone = line, *freed+saved, gone+saved
			p.rent += float64(saved*(now-max(since, lastCut))) * cacheRead
		}
		for _, x := range exchanges {
			x.supersede(later)
		}
		if i < p.old {
			left += Tokens(s.answer...) + Tokens(s.reply...) - Tokens(lasting(s.reply)...) - gone
		}
	}
	return left
}

func (s step) exchanges() (found []exchange) {
	for _, call := range s.answer.Calls() {
		for _, b := range s.reply {
			if b.ToolUseID == call.ID {
				found = append(found, exchange{s.number, call, b})
			}
		}
	}
	return found
}

// maxRepeated keeps the inputs of large edits from being hashed at every step.
const maxRepeated = 1000

func (x exchange) supersede(later map[string]int) {
	switch failed := x.result.IsError && !strings.HasPrefix(x.result.Content.Text(), "Exit code"); {
	case failed:
	case x.call.Name == "Write":
		later[Subject(x.call)] = x.step
	case len(x.call.Input) < maxRepeated:
		later[x.call.Name+string(x.call.Input)] = x.step
	}
}

func (x exchange) supersededBy(later map[string]int) int {
	if by := later[x.call.Name+string(x.call.Input)]; by > 0 || x.call.Name != "Read" {
		return by
	}
	return later[Subject(x.call)]
}

// oneLine keeps the end of a result that commands sum up in.
func (x exchange) oneLine() string {
	whole := strings.TrimSpace(x.result.Content.Text())
	gist := ""
	if x.result.IsError {
		gist, _, _ = strings.Cut(whole, "\n")
	} else if x.call.Name == "Bash" {
		gist = whole[strings.LastIndexByte(whole, '\n')+1:]
	}
	return strings.TrimSpace(fmt.Sprintf("[%d lines cut; History has them at step %d.] %s", strings.Count(whole, "\n")+1, x.step, text.Line(gist, 100)))
}
