package instructions

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string]string{
		"@a\n- @b\n    - @c\n> @d\n# @e":              "a b c d e",
		"See @a.md. (@b.md), **@c.md**; \"@d\"!":      "a.md b.md c.md d",
		"[@a.md](a.md) |@b.md| @c.md#part @d.md。次":    "a.md b.md c.md d.md",
		"me@a.md https://x.test/@b \\@c @ @//h/share": "",
		"`@a` ``x ` @b`` `x`@c @d":                    "d",
		"`one\n@a` @b":                                "b",
		"stray `\n\n@a `x`":                           "a",
		"- stray `\n- @a `x`":                         "a",
		"```\n@a\n~~~\n@b\n```\n@c":                   "c",
		"````md\n```\n@a\n```\n````\n@b":              "b",
		"1. ```sh\n   @a\n   ```\n@b":                 "b",
		"```x``` @a\n@b":                              "a b",
		"~~~\n@a":                                     "",
		"<!--\n@a\n-->\nx <!-- @b --> @c":             "c",
		"`<!--` @a `-->`":                             "a",
	} {
		if _, got := scan(text); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q mentions %q, want %q", text, got, want)
		}
	}
}

func TestComments(t *testing.T) {
	for _, c := range [][2]string{
		{"a\n<!-- x -->\nb", "a\nb"},
		{"a\n  <!-- x\n\n```\ny --> \nb", "a\nb"},
		{"<!-- x --><!-- y --> b", "b"},
	} {
		got, _ := scan(c[0])
		wantEqual(t, got, c[1])
	}
	for _, kept := range []string{"a <!-- inline -->", "```\n<!-- x -->\n```", "    <!-- code -->", "-->\n<!-- never closed\nb"} {
		got, _ := scan(kept)
		wantEqual(t, got, kept)
	}
}

func TestScanOfAnyText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"`", "```", "~~~", "\n", " ", "<!--", "-->", "-", "@a", "é"})
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		if got, _ := scan(text); got != text && !strings.Contains(text, "<!--") {
			t.Fatalf("%q became %q", text, got)
		}
		fence := strings.Repeat("`", len(text)+3)
		block := fence + "\n" + text + "\n" + fence + "\n"
		if got, mentions := scan(block + "@b"); got != block+"@b" || !slices.Equal(mentions, []string{"b"}) {
			t.Fatalf("in a fence, %q gave %q and %q", text, got, mentions)
		}
	})
}
