//go:build !amd64 && !arm64

package match

// skip leaves all of text to the portable loop.
func (*fingerprint) skip([]byte) (offset int, found bool) { return 0, false }
