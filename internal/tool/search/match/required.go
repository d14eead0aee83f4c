package match

import (
	"math"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

const (
	maxStarts     = 256 // instructions tried as the start of a fingerprint
	maxWindows    = 256
	maxWideRunes  = 4   // non-ASCII characters of a class that are spelled out
	maxUsefulOdds = 0.2 // above these, nearly every line would pass
)

// fingerprintOf returns the rarest fingerprint that every match of prog has, or
// nil. It tries the instructions that no match can avoid, and from each spells
// out all the ways that the next four bytes can go.
func fingerprintOf(prog *syntax.Prog) *fingerprint {
	s := speller{tracer: newTracer(prog), spellings: map[uint32][]spelling{}}
	var best []window
	least := maxUsefulOdds
	try := func(pc uint32) {
		s.windows, s.odds = nil, 0
		if s.tracer.unavoidable(pc) && s.extend(window{}, 0, pc, least) {
			best, least = s.windows, s.odds
		}
	}
	try(uint32(prog.Start))
	for pc := 1; pc < min(len(prog.Inst), maxStarts); pc++ {
		try(uint32(pc))
	}
	if best == nil {
		return nil
	}
	return newFingerprint(best)
}

// A speller collects the windows that can follow one instruction.
type speller struct {
	tracer    *tracer
	spellings map[uint32][]spelling
	windows   []window
	odds      float64 // of all the windows together
}

// A spelling is one way to write a character that an instruction accepts.
type spelling struct {
	bytes   []byteSet
	partial bool // more bytes follow, and how many is not known
}

// extend collects the ways to complete the first n bytes of w from pc on. It
// gives up, and returns false, when they are too many or their odds reach limit.
func (s *speller) extend(w window, n int, pc uint32, limit float64) bool {
	if n == width {
		return s.add(w, n, limit)
	}
	waiting, complete := s.tracer.closure([]uint32{pc}, ^syntax.EmptyOp(0))
	if complete {
		return s.add(w, n, limit)
	}
	for _, pc := range waiting {
		inst := &s.tracer.prog.Inst[pc]
		if s.spellings[pc] == nil {
			s.spellings[pc] = spellingsOf(inst)
		}
		for _, way := range s.spellings[pc] {
			filled := n + copy(w[n:], way.bytes)
			if way.partial && !s.add(w, filled, limit) || !way.partial && !s.extend(w, filled, inst.Out, limit) {
				return false
			}
		}
	}
	return true
}

// add collects w, with any byte allowed after its first n.
func (s *speller) add(w window, n int, limit float64) bool {
	for i := n; i < width; i++ {
		w[i] = byteSet{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	}
	s.windows = append(s.windows, w)
	s.odds += w.odds()
	return s.odds < limit && len(s.windows) <= maxWindows
}

func spellingsOf(inst *syntax.Inst) (ways []spelling) {
	var ascii byteSet
	for b := range byte(utf8.RuneSelf) {
		if inst.MatchRune(rune(b)) {
			ascii = ascii.with(b)
		}
	}
	if ascii != (byteSet{}) {
		ways = append(ways, spelling{bytes: []byteSet{ascii}})
	}
	wide := wideRunes(inst)
	// U+FFFD also matches any byte that is not UTF-8.
	if len(wide) > maxWideRunes || inst.MatchRune(utf8.RuneError) {
		return append(ways, spelling{bytes: []byteSet{{2: math.MaxUint64, 3: math.MaxUint64}}, partial: true})
	}
	for _, r := range wide {
		var way spelling
		for _, b := range utf8.AppendRune(nil, r) {
			way.bytes = append(way.bytes, byteSet{}.with(b))
		}
		ways = append(ways, way)
	}
	return ways
}

// wideRunes returns the non-ASCII characters that inst accepts, or enough of
// them to show that they are more than maxWideRunes.
func wideRunes(inst *syntax.Inst) (wide []rune) {
	ranges := inst.Rune
	if len(ranges) == 1 {
		first := ranges[0]
		ranges = []rune{first, first}
		if syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
			for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
				ranges = append(ranges, r, r)
			}
		}
	}
	for i := 0; i < len(ranges); i += 2 {
		for r := max(ranges[i], utf8.RuneSelf); r <= ranges[i+1] && len(wide) <= maxWideRunes; r++ {
			wide = append(wide, r)
		}
	}
	return wide
}
