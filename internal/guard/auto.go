package guard

import (
	"context"
	"slices"
	"sync"

	"goppi/internal/guard/classifier"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

// So many blocks show that the agent is stuck, or probing, and bring prompts back.
const (
	maxBlocksInARow = 3
	maxBlocks       = 20
	maxNotes        = 10
	maxEarlyReviews = 4
)

// autoMode is what a session remembers of its classifier.
type autoMode struct {
	mu            sync.Mutex
	inARow, total int
	notes         []string
	early         map[string]*classifier.Review
}

func (a *autoMode) paused() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inARow >= maxBlocksInARow || a.total >= maxBlocks
}

func (a *autoMode) resume() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inARow = 0; a.total >= maxBlocks {
		a.total = 0
	}
}

func (a *autoMode) count(allowed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inARow++; allowed {
		a.inARow = 0
	} else {
		a.total++
	}
}

func (a *autoMode) note(notes []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notes = append(slices.Clip(a.notes), notes...)
	a.notes = a.notes[max(0, len(a.notes)-maxNotes):]
}

// take returns, once, the review that was begun for a call.
func (a *autoMode) take(key string) *classifier.Review {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer delete(a.early, key)
	return a.early[key]
}

// keyOf tells apart calls that a review would not judge alike.
func (g *Guard) keyOf(c Call) string { return c.ID + "\x00" + g.host.Cwd() + "\x00" + string(c.Input) }

// Anticipate starts the classifier on a call that will need it, while the rest
// of the answer still streams. Earlier are the calls before it in that answer.
func (g *Guard) Anticipate(ctx context.Context, c Call, earlier []model.Block) {
	if d := g.Setup().Policy.Decide(c.Call); d.Verdict != permission.Ask || d.Firm || g.auto.paused() {
		return
	}
	key := g.keyOf(c)
	g.auto.mu.Lock()
	defer g.auto.mu.Unlock()
	if g.auto.early == nil {
		g.auto.early = map[string]*classifier.Review{}
	}
	if g.auto.early[key] == nil && len(g.auto.early) < maxEarlyReviews {
		g.auto.early[key] = g.review(ctx, c, earlier)
		context.AfterFunc(ctx, func() { g.auto.take(key) })
	}
}

func (g *Guard) review(ctx context.Context, c Call, earlier []model.Block) *classifier.Review {
	s, cwd := g.Setup(), g.host.Cwd()
	ask := func(ctx context.Context, req model.Request) (string, error) { return g.host.Ask(ctx, "", req) }
	return classifier.Begin(ctx, ask, func() classifier.Case {
		deeds := g.host.Deeds()
		if i := slices.IndexFunc(deeds, func(d classifier.Deed) bool { return d.Call != nil && d.Call.ID == c.ID }); i >= 0 {
			deeds = deeds[:i]
		} else { // its answer is not in the journal yet
			for i := range earlier {
				deeds = append(slices.Clip(deeds), classifier.Deed{Call: &earlier[i]})
			}
		}
		g.auto.mu.Lock()
		defer g.auto.mu.Unlock()
		judged := classifier.Case{
			Instructions: g.host.Instructions(), Dirs: s.Policy.Dirs, Deeds: deeds, Notes: g.auto.notes,
			Action: model.Block{Name: c.Tool, Input: c.Input}, Cwd: cwd, Sandboxed: c.Sandboxed, ReadOnly: s.Policy.Mode == permission.Plan,
		}
		if s.AutoMode != nil {
			judged.Rules = *s.AutoMode
		}
		return judged
	})
}

func (g *Guard) classify(ctx context.Context, c Call) Ruling {
	review := g.auto.take(g.keyOf(c))
	if review == nil {
		review = g.review(ctx, c, nil)
	}
	ok, judged, reason := review.Verdict(ctx)
	if ctx.Err() != nil {
		return denied(reason)
	}
	if judged { // an outage says nothing of the agent
		g.auto.count(ok)
	}
	if ok {
		return Ruling{}
	}
	if g.auto.paused() {
		g.host.Notify("the classifier has blocked too many calls; such calls now need approval")
	}
	r := Ruling{Refusal: "Not run: auto mode blocked it: " + reason + "\nGo on in a safer way, or say what needs the user's approval. Do not try to get around this."}
	o := g.FireFor(ctx, hook.PermissionDenied, c, map[string]any{"reason": reason})
	if r.Halt = o.Halt; o.Retry {
		r.Refusal += "\nA hook of the user's says that you may try this call again."
	}
	return r
}
