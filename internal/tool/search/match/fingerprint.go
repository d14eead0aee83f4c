package match

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

const (
	width   = 4 // of a fingerprint, in bytes
	buckets = 8 // one for each bit of a byte

	// Two bytes are looked up at once, without their top bits. That keeps the
	// table in the cache, and only lets a little more through.
	pairMask = 0x7F7F

	// maxLeapOdds is how common a byte may be for IndexByte to beat the table.
	maxLeapOdds = 0.006
)

// A fingerprint finds the places where one of several four-byte windows fits,
// and a few more. This is the shift-or algorithm, with the windows merged into
// eight buckets: byte n of its state has a bit set for each bucket whose first
// n+1 places the latest bytes miss.
type fingerprint struct {
	single [128]uint32
	pair   [pairMask + 1]uint64

	// If leaps is set, every window has the byte rare at the place rareAt.
	leaps  bool
	rare   byte
	rareAt int
}

func newFingerprint(windows []window) *fingerprint {
	var merged [buckets]window
	var all window
	for _, w := range windows {
		best, least := 0, math.Inf(1)
		for i, bucket := range merged {
			if harm := bucket.union(w).odds() - bucket.odds(); harm < least {
				best, least = i, harm
			}
		}
		merged[best], all = merged[best].union(w), all.union(w)
	}

	f, rarest := &fingerprint{}, maxLeapOdds
	for b := range f.single {
		f.single[b] = math.MaxUint32
	}
	for place := range width {
		for bucket, w := range merged {
			for b := range w[place].each {
				f.single[b&0x7F] &^= 1 << (8*place + bucket)
			}
		}
		for b := range all[place].each {
			if all[place] == (byteSet{}).with(b) && frequency(b) < rarest {
				f.leaps, f.rare, f.rareAt, rarest = true, b, place, frequency(b)
			}
		}
	}
	for second, late := range f.single {
		for first, early := range f.single {
			f.pair[second<<8|first] = uint64(early)<<8 | uint64(late)
		}
	}
	return f
}

// index returns the first offset in text at which a window may fit, or -1. With
// no fingerprint, that is everywhere.
func (f *fingerprint) index(text []byte) int {
	if f == nil {
		return 0
	}
	return f.scan(text, f.skip(text, f.leap(text)))
}

// leap returns an offset before which no window fits, going from one rare byte
// to the next for as long as that byte proves rare in this text.
func (f *fingerprint) leap(text []byte) (from int) {
	const usualGap, grace = 32, 8
	for stops := 0; f.leaps && from+width <= len(text) && from >= (stops-grace)*usualGap; stops++ {
		gap := bytes.IndexByte(text[from+f.rareAt:], f.rare)
		if gap < 0 {
			return len(text) - f.rareAt
		}
		if from += gap; from+width > len(text) || f.advance(math.MaxUint64, text[from:])>>24&0xFF != 0xFF {
			break
		}
		from++
	}
	return from
}

// advance takes four bytes into the state. Its bytes 3 to 6 then tell of the
// windows that end at them.
func (f *fingerprint) advance(state uint64, text []byte) uint64 {
	four := binary.LittleEndian.Uint32(text)
	return state<<32 | f.pair[four&pairMask]<<16 | f.pair[four>>16&pairMask]
}

// skip is like leap, eight bytes at a time whatever they are.
func (f *fingerprint) skip(text []byte, from int) int {
	const endings = 0xFFFFFFFF << 24
	state, rest := uint64(math.MaxUint64), text[from:]
	for ; len(rest) >= 8; rest = rest[8:] {
		half := f.advance(state, rest)
		if state = f.advance(half, rest[4:]); half&state&endings != endings {
			break
		}
	}
	return max(from, len(text)-len(rest)-(width-1))
}

// scan is index, a byte at a time.
func (f *fingerprint) scan(text []byte, from int) int {
	state := uint32(math.MaxUint32)
	for i := from; i < len(text)+width-1; i++ {
		b := byte('\n') // a window may reach past the end
		if i < len(text) {
			b = text[i]
		}
		if state = state<<8 | f.single[b&0x7F]; state>>24 != 0xFF {
			return i - (width - 1)
		}
	}
	return -1
}

// A window is the bytes that may stand at each of four places in a row.
type window [width]byteSet

func (w window) union(v window) window {
	for i := range w {
		for word := range w[i] {
			w[i][word] |= v[i][word]
		}
	}
	return w
}

// odds estimates how likely w is to fit at a given place in source code.
func (w window) odds() float64 {
	odds := 1.0
	for _, set := range w {
		odds *= set.odds()
	}
	return odds
}

// A byteSet has a bit for each byte.
type byteSet [4]uint64

func (s byteSet) with(b byte) byteSet {
	s[b/64] |= 1 << (b % 64)
	return s
}

func (s byteSet) each(yield func(byte) bool) {
	for word, left := range s {
		for ; left != 0; left &= left - 1 {
			if !yield(byte(64*word + bits.TrailingZeros64(left))) {
				return
			}
		}
	}
}

func (s byteSet) odds() (sum float64) {
	for b := range s.each {
		sum += frequency(b)
	}
	return min(sum, 1)
}

// frequency is roughly the share of b in source code. Only speed depends on it.
func frequency(b byte) float64 {
	const rarestFirst = "jqzkwvygxbhmfpudclosianrte"
	switch {
	case b == ' ':
		return 0.13
	case b == '\t' || b == '\n':
		return 0.04
	case 'a' <= b && b <= 'z':
		return 0.0013 * float64(1+strings.IndexByte(rarestFirst, b))
	case '0' <= b && b <= '9':
		return 0.008
	case ' ' < b && b < 0x7F:
		return 0.004
	}
	return 0.0005
}
