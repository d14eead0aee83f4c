package session

import (
	"iter"
	"slices"
	"sync"
)

// keptEvents is how far back a new follower can start. Older messages are in
// the journal.
const keptEvents = 256

// A feed hands events to any number of followers, each at its own pace. It
// never waits for one, so a stuck front end cannot hold up an interrupt.
type feed struct {
	mu        sync.Mutex
	events    []Event // in order, without gaps
	last      int     // the Seq of the latest
	followers map[*follower]struct{}
	closed    bool
}

type follower struct {
	seen int
	wake chan struct{}
}

func (f *feed) publish(e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last++
	e.Seq = f.last
	if len(f.events) == cap(f.events) {
		needed := keptEvents
		for follower := range f.followers {
			needed = max(needed, f.last-follower.seen)
		}
		// A new array, since followers may be reading the old one.
		kept := f.events[max(0, len(f.events)-needed):]
		f.events = slices.Grow(slices.Clip(kept), max(len(kept), keptEvents))
	}
	f.events = append(f.events, e)
	f.wakeAll()
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.wakeAll()
}

func (f *feed) wakeAll() {
	for follower := range f.followers {
		select {
		case follower.wake <- struct{}{}:
		default:
		}
	}
}

// follow holds on to the events after seq from now until they have been ranged over.
func (f *feed) follow(seq int) iter.Seq[Event] {
	me := &follower{seen: seq, wake: make(chan struct{}, 1)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.followers == nil {
		f.followers = map[*follower]struct{}{}
	}
	f.followers[me] = struct{}{}
	return func(yield func(Event) bool) {
		defer f.drop(me)
		for {
			events, closed := f.take(me)
			for _, e := range events {
				if !yield(e) {
					return
				}
			}
			if closed {
				return
			}
			<-me.wake
		}
	}
}

func (f *feed) take(me *follower) (events []Event, closed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fresh := min(max(f.last-me.seen, 0), len(f.events))
	me.seen = max(me.seen, f.last)
	return f.events[len(f.events)-fresh:], f.closed
}

func (f *feed) drop(me *follower) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.followers, me)
}
