package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func TestEndsAreWholeCharacters(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s, n := rapid.String().Draw(t, "s"), rapid.IntRange(0, 40).Draw(t, "n")
		head, tail := Head(s, n), Tail(s, n)
		for _, end := range []string{head, tail} {
			if !utf8.ValidString(end) || len(end) > n || len(end) <= min(n, len(s))-utf8.UTFMax {
				t.Fatalf("%q of %q, limit %d", end, s, n)
			}
		}
		if !strings.HasPrefix(s, head) || !strings.HasSuffix(s, tail) {
			t.Fatalf("%q and %q are not the ends of %q", head, tail, s)
		}
	})
}

func TestLineIsSafeToPrint(t *testing.T) {
	if got, want := Line("a\r\n\tb\x1b[2J\u009b한글", 14), `a b\x1b[2J\x9b한…`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
