package match

import "golang.org/x/sys/cpu"

// skip returns the first offset at which a window may fit, or else the offset
// from which too little of text is left for the vector unit.
func (f *fingerprint) skip(text []byte) (offset int, found bool) {
	if !cpu.X86.HasAVX2 {
		return 0, false
	}
	return skipAVX2(f, text)
}

//go:noescape
func skipAVX2(f *fingerprint, text []byte) (offset int, found bool)
