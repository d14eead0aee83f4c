// Package ledger adds up what a session has cost, and explains where the
// prompt cache failed to help.
package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goppi/internal/model"
	"goppi/internal/store/journal"
)

const (
	// leastCached is the prompt below which servers cache nothing.
	leastCached = 1024
	cacheLife   = 5 * time.Minute
	shownMisses = 20
)

// A Ledger is a fold of journal entries. The zero value is empty.
type Ledger struct {
	// Freed is the tokens that each shaper has taken out of the context.
	Freed              journal.Freed
	Withheld, ByResets int
	Trims, Resets      int

	accounts map[string]*account // by model
	misses   []miss
	last     *journal.Entry // the last answer
	cause    string         // what has changed the request since then
}

type account struct {
	requests, unpriced int
	usage              model.Usage
	cost               float64
}

type miss struct {
	step, tokens int
	cause        string
}

// Apply takes in the next entry, which belongs to the given step.
func (l *Ledger) Apply(e *journal.Entry, step int) {
	switch {
	case e.Type == journal.TypeAssistant && e.Message.Usage != nil:
		l.add(e.Message.Model, *e.Message.Usage, e.CostUSD)
		l.checkCache(e, step)
	case e.Usage != nil:
		l.add(e.Model, *e.Usage, e.CostUSD)
	case e.Type == journal.TypeUser:
		l.Withheld += e.Withheld
	case e.Compaction != nil:
		l.Resets, l.ByResets = l.Resets+1, l.ByResets+e.Compaction.PreTokens
		l.cause = "the context began afresh (" + e.Compaction.Kind + ")"
	case e.Cut != nil:
		if l.cause = cmp.Or(l.cause, e.Cut.Reason); e.Cut.Trim != nil {
			freed := e.Cut.Trim.Freed
			l.Trims++
			l.Freed = journal.Freed{Snip: l.Freed.Snip + freed.Snip, Microcompact: l.Freed.Microcompact + freed.Microcompact, Collapse: l.Freed.Collapse + freed.Collapse}
		}
	}
}

func (l *Ledger) add(name string, usage model.Usage, cost *float64) {
	if l.accounts == nil {
		l.accounts = map[string]*account{}
	}
	a := cmp.Or(l.accounts[name], &account{})
	if l.accounts[name], a.usage, a.requests = a, a.usage.Plus(usage), a.requests+1; cost == nil {
		a.unpriced++
	} else {
		a.cost += *cost
	}
}

// checkCache counts it as a miss when a request read clearly less from the
// cache than the one before had sent.
func (l *Ledger) checkCache(e *journal.Entry, step int) {
	before, cause := l.last, l.cause
	l.last, l.cause = e, ""
	if before == nil {
		return
	}
	expected, usage := before.Message.Usage.Prompt(), e.Message.Usage
	lost := min(expected, usage.Prompt()) - usage.CacheRead
	if expected < leastCached || lost <= expected/10 && cause == "" || lost <= 0 {
		return
	}
	switch idle := e.Timestamp.Sub(before.Timestamp); {
	case e.Message.Model != before.Message.Model:
		cause = "the model changed"
	case cause != "":
	case idle > cacheLife:
		cause = fmt.Sprintf("the cache expired, after %s without a request", idle.Round(time.Minute))
	default:
		cause = "the request only grew, so the server dropped it or does not cache"
	}
	l.misses = append(l.misses, miss{step, lost, cause})
}

// Report returns the totals by model, and the latest cache misses.
func (l *Ledger) Report() string {
	if len(l.accounts) == 0 {
		return "No request has been sent yet."
	}
	var out strings.Builder
	var all account
	for _, name := range slices.Sorted(maps.Keys(l.accounts)) {
		a := l.accounts[name]
		fmt.Fprintf(&out, "%s: %d request(s), %d input, %d cache write, %d cache read, %d output tokens, %s\n",
			name, a.requests, a.usage.Input, a.usage.CacheWrite, a.usage.CacheRead, a.usage.Output, a.price())
		all = account{all.requests + a.requests, all.unpriced + a.unpriced, all.usage.Plus(a.usage), all.cost + a.cost}
	}
	fmt.Fprintf(&out, "Total: %s\nCache hit rate: %.0f%% of input tokens\nCache misses: %d", all.price(), 100*float64(all.usage.CacheRead)/float64(max(1, all.usage.Prompt())), len(l.misses))
	earlier := map[string]int{}
	split := max(0, len(l.misses)-shownMisses)
	for _, m := range l.misses[:split] {
		cause, _, _ := strings.Cut(m.cause, ", after")
		earlier[cause]++
	}
	for _, cause := range slices.Sorted(maps.Keys(earlier)) {
		fmt.Fprintf(&out, "\n  %d earlier: %s", earlier[cause], cause)
	}
	for _, m := range l.misses[split:] {
		fmt.Fprintf(&out, "\n  step %d, %d tokens: %s", m.step, m.tokens, m.cause)
	}
	return out.String()
}

func (a account) price() string {
	switch a.unpriced {
	case 0:
		return fmt.Sprintf("$%.4f", a.cost)
	case a.requests:
		return "price unknown"
	}
	return fmt.Sprintf("$%.4f, and %d request(s) whose price is unknown", a.cost, a.unpriced)
}
