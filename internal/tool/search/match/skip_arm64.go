package match

// skip returns an offset before which no window fits. It stops within 16 bytes
// of the first fit, or where too little of text is left for the vector unit.
func (f *fingerprint) skip(text []byte) (offset int, found bool) { return skipNEON(f, text), false }

//go:noescape
func skipNEON(f *fingerprint, text []byte) int
