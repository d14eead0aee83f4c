package match

import (
	"math"
	"math/bits"
	"strings"
)

const (
	width   = 4 // of a fingerprint, in bytes
	buckets = 8 // one for each bit of a byte
)

// A fingerprint finds the places where one of several four-byte windows fits,
// and a few more. This is the Teddy algorithm of Hyperscan: the windows are
// merged into eight buckets, and each half of a byte looks up the buckets that
// allow it in a table of sixteen, which a vector unit does for many bytes at once.
type fingerprint struct {
	nibbles [width]struct{ low, high [16]byte } // the assembly reads these
	allowed [256]uint32                         // the same by whole byte, a position in each byte
}

func newFingerprint(windows []window) *fingerprint {
	var merged [buckets]window
	for _, w := range windows {
		best, least := 0, math.Inf(1)
		for i, bucket := range merged {
			if harm := bucket.union(w).odds() - bucket.odds(); harm < least {
				best, least = i, harm
			}
		}
		merged[best] = merged[best].union(w)
	}

	f := &fingerprint{}
	for position := range width {
		table := &f.nibbles[position]
		for bucket, w := range merged {
			for n := range 16 {
				table.low[n] |= byte(w[position].low>>n&1) << bucket
				table.high[n] |= byte(w[position].high>>n&1) << bucket
			}
		}
		for b := range f.allowed {
			f.allowed[b] |= uint32(table.low[b&15]&table.high[b>>4]) << (8 * position)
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
	from, found := f.skip(text)
	if found {
		return from
	}
	return f.indexFrom(text, from)
}

// indexFrom is index without the vector unit.
func (f *fingerprint) indexFrom(text []byte, from int) int {
	var fitting uint32 // byte n holds the buckets that the last n+1 bytes fit
	for i := from; i < len(text)+width-1; i++ {
		b := byte('\n') // a window may reach past the end
		if i < len(text) {
			b = text[i]
		}
		if fitting = (fitting<<8 | 0xFF) & f.allowed[b]; fitting>>24 != 0 {
			return i - (width - 1)
		}
	}
	return -1
}

// A window is the bytes that may stand at each of four places in a row.
type window [width]byteSet

func (w window) union(v window) window {
	for i := range w {
		w[i] = byteSet{w[i].low | v[i].low, w[i].high | v[i].high}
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

// A byteSet holds every byte whose two halves are in the two masks.
type byteSet struct{ low, high uint16 }

func (s byteSet) with(b byte) byteSet { return byteSet{s.low | 1<<(b&15), s.high | 1<<(b>>4)} }

func (s byteSet) odds() (sum float64) {
	for high := s.high; high != 0; high &= high - 1 {
		for low := s.low; low != 0; low &= low - 1 {
			sum += frequency(byte(bits.TrailingZeros16(high)<<4 | bits.TrailingZeros16(low)))
		}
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
