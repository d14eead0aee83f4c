package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa says whether a text matches at the cost of one table look-up a byte. It
// builds a state when the text first leads there, and starts afresh when it has
// too many, so its memory is bounded whatever the pattern.
type dfa struct {
	tracer *tracer
	states []state
	ids    map[string]stateID
	next   []stateID           // for a state and an ASCII byte or endOfText: next[id+byte]
	wide   map[wideKey]stateID // for the other characters
	size   int                 // roughly, in bytes
}

// A stateID is the offset of a state's row in dfa.next.
type stateID int32

const (
	unknown stateID = 0
	matched stateID = -1
	start   stateID = rowSize // row 0 is unused, so that zero can mean unknown

	rowSize    = 256 + 1
	endOfText  = 256
	maxDFASize = 4 << 20
)

type state struct {
	threads  []uint32 // where the partial matches stand in the program
	previous rune     // a character of the same kind as the last, for ^ and \b
}

type wideKey struct {
	from stateID
	r    rune
}

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{tracer: newTracer(prog)}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states, d.next, d.size = make([]state, 1), make([]stateID, rowSize), 0
	d.ids, d.wide = map[string]stateID{}, map[wideKey]stateID{}
	d.intern(state{previous: -1})
}

// firstEnd returns the first offset at which a match ends, or -1.
func (d *dfa) firstEnd(text []byte) int {
	at := start
	for i := 0; ; {
		next := d.next
		for ; i < len(text); i++ {
			to := next[int(at)+int(text[i])]
			if to <= unknown {
				break
			}
			at = to
		}
		if i == len(text) {
			if to := next[at+endOfText]; to == matched || to == unknown && d.follow(at, -1) == matched {
				return i
			}
			return -1
		}
		r, width := utf8.DecodeRune(text[i:])
		if at = d.follow(at, r); at == matched {
			return i
		}
		i += width
	}
}

// follow returns the state that r leads to, and remembers it. At the end of the
// text, r is -1.
func (d *dfa) follow(from stateID, r rune) stateID {
	if d.size > maxDFASize {
		current := d.states[from/rowSize]
		d.reset()
		from = d.intern(current)
	}
	if r >= utf8.RuneSelf {
		to, ok := d.wide[wideKey{from, r}]
		if !ok {
			to = d.step(from, r)
			d.wide[wideKey{from, r}] = to
			d.size += 32
		}
		return to
	}
	cell := from + stateID(r)
	if r < 0 {
		cell = from + endOfText
	}
	if d.next[cell] == unknown {
		to := d.step(from, r) // which may move d.next
		d.next[cell] = to
	}
	return d.next[cell]
}

// step runs the program over one character. Assertions look both ways, so a
// match is seen only with the character that follows it.
func (d *dfa) step(from stateID, r rune) stateID {
	prog, current := d.tracer.prog, d.states[from/rowSize]
	threads := append([]uint32{uint32(prog.Start)}, current.threads...) // a match may start anywhere
	waiting, complete := d.tracer.closure(threads, syntax.EmptyOpContext(current.previous, r))
	if complete {
		return matched
	}
	to := state{previous: kindOf(r)}
	for _, pc := range waiting {
		if inst := &prog.Inst[pc]; inst.MatchRune(r) {
			to.threads = append(to.threads, inst.Out)
		}
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return d.intern(to)
}

func kindOf(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}

func (d *dfa) intern(s state) stateID {
	key := []byte{byte(s.previous)}
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, ok := d.ids[string(key)]
	if !ok {
		id = stateID(len(d.next))
		d.ids[string(key)] = id
		d.states = append(d.states, s)
		d.next = append(d.next, make([]stateID, rowSize)...)
		d.size += 4*rowSize + 8*len(s.threads)
	}
	return id
}
