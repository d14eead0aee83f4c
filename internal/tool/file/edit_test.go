package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"goppi/internal/base/seeded"

	"goppi/internal/tool"
)

func TestEdit(t *testing.T) {
	for _, c := range []struct{ name, before, from, to, after string }{
		{"plain", "a b c", "b", "$1 \\n", "a $1 \\n c"},
		{"deletion", "a\nb\nc\n", "b\n", "", "a\nc\n"},
		{"CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		{"CRLF, one line into two", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"CRLF is never split", "a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"mixed endings", "a\nb\r\nc\nd\r\n", "a\nb\nc\nd", "a\nb\nc2\nc3\nd", "a\nb\r\nc2\nc3\nd\r\n"},
		{"CR removed on purpose", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		{"CR sent for an LF file", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"BOM", "\uFEFFa\n", "a", "é", "\uFEFFé\n"},
		{"Latin-1", "caf\xE9 = 1\n", "= 1", "= 2", "caf\xE9 = 2\n"},
		{"Latin-1 quoted as shown", "caf\xE9 = 1\n", "caf\uFFFD = 1", "caf\uFFFD = 2", "caf\xE9 = 2\n"},
		{"UTF-16", "\xFF\xFEa\x00\r\x00\n\x00", "a", "한\nb", "\xFF\xFE\x5C\xD5\r\x00\n\x00b\x00\r\x00\n\x00"},
		{"curly quotes", "— ｘ “a”\u00A0b ‘c’  \n", `"a" b`, `"a" B`, "— ｘ “a”\u00A0B ‘c’  \n"},
		{"exact before folded", "“a” \"a\"", `"a"`, "b", "“a” b"},
		{"quotes straightened on purpose", "“a”", "“a”", `"a"`, `"a"`},
		{"characters that share bytes", "한", "한", "핝", "핝"},
		{"empty file", "", "", "text", "text"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.put("f", c.before)
			f.ok(f.edit("f", c.from, c.to))
			f.holds("f", c.after)
		})
	}
}

func TestEditRefusals(t *testing.T) {
	for _, c := range []struct{ name, content, from, to, want string }{
		{"same", "a", "a", "a", "the same"},
		{"empty old_string", "a", "", "b", "old_string is empty"},
		{"ambiguous", "x\ny\nx\nx x\n", "x", "z", "4 times (line 1, 3, 4)"},
		{"overlapping", "aaa", "aa", "b", "2 times"},
		{"twins but for their endings", "a\nb\na\r\nb\r\n", "a\nb", "c", "2 times (line 1, 3)"},
		{"twins once folded", "“a”\n„a“\n", `"a"`, "c", "2 times (line 1, 2)"},
		{"spaces for tabs", "func f() {\n\tif ok {\n\t\treturn \n\t}\n}\n", "    if ok {\n        return\n", "x",
			"\n2|→if ok {\n3|→→return·\nFor line 2 you sent:\n2|····if ok {"},
		{"a slip on a later line", "one\nfirst line\nsecond line\n", "first line\nsecond lime", "x", "For line 3 you sent"},
		{"an invisible character", "let a\u200B = 1\n", "let a = 1", "x", "1|let a<U+200B> = 1"},
		{"nothing like it", "alpha\n", "something else", "x", "nothing like it"},
		{"Japanese into Shift-JIS", "\x93\xFA\x96\x7B = 1\n", "1", "語", "not UTF-8"},
		{"broken UTF-16", "\xFF\xFEa\x00\x00\xD8", "a", "b", "not valid UTF-16"},
		{"binary", "a\x00b", "a", "c", "binary"},
		{"too many", strings.Repeat("a", maxMatches+1), "a", "b", "limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.put("f", c.content)
			f.contains(f.failure(f.edit("f", c.from, c.to)), c.want)
			f.holds("f", c.content)
		})
	}
}

func TestEditCreatesOnlyWhenAsked(t *testing.T) {
	f := newFixture(t)
	f.contains(f.failure(f.edit("a/b", "x", "y")), "does not exist")
	f.contains(f.text(f.edit("a/b", "", "y")), "Created")
	f.holds("a/b", "y")
}

func TestReplaceAllFollowsEachLinesEnding(t *testing.T) {
	f := newFixture(t)
	f.put("f", "x\r\nx\nx")
	in := input{"file_path": "f", "old_string": "x", "new_string": "a\nb", "replace_all": true}
	f.contains(f.text(f.call(t.Context(), Edit(f.ws), in)), "in 3 places")
	f.holds("f", "a\r\nb\r\na\nb\na\nb")
}

func TestNoByteOutsideTheMatchChanges(t *testing.T) {
	f := newFixture(t)
	textOf := func(pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), func(s []string) string { return strings.Join(s, "") })
	}
	outside := textOf("a", "\n", "\r\n", "\r", "\t", " ", "\xE9", "\x93\xFA", "\xE2\x80", "“", "’", "\u00A0", "—", "한", "\uFEFF")
	inside := textOf("a", "b", "\n", "\r\n", " ", "“", "\u202F", "\xE9")
	asTyped := strings.NewReplacer("\r\n", "\n", "“", `"`, "\u202F", " ")
	seeded.Check(t, func(t *rapid.T) {
		before := rapid.SampledFrom([]string{"", utf8BOM}).Draw(t, "bom") + outside.Draw(t, "before")
		target, after := "<"+inside.Draw(t, "target")+">", outside.Draw(t, "after")
		replacement := "[" + textOf("a", "\n", " ").Draw(t, "replacement") + "]"
		f.put("f", before+target+after)

		if _, err := f.edit("f", asTyped.Replace(strings.ToValidUTF8(target, "\uFFFD")), replacement); err != nil {
			t.Fatal(err)
		}
		raw, err := os.ReadFile(f.ws.Abs("f"))
		middle, keptBefore := strings.CutPrefix(string(raw), before)
		middle, keptAfter := strings.CutSuffix(middle, after)
		if err != nil || !keptBefore || !keptAfter || toLF(middle) != replacement {
			t.Fatalf("the file holds %q (%v)", raw, err)
		}
	})
}

func TestEditClaimsOnlyWhatTheModelKnows(t *testing.T) {
	f := newFixture(t)
	f.put("f", "one\n")
	f.ok(f.edit("f", "one", "two"))
	f.contains(f.failure(f.write("f", "x")), "Read it first")

	f.ok(f.read("f", nil))
	f.equal(f.text(f.edit("f", "two", "three")), "Edited "+f.ws.Abs("f")+" at line 1")
	f.ok(f.write("f", "four\n"))

	f.put("f", "four\nfrom outside\n")
	f.contains(f.text(f.edit("f", "four", "five")), "changed outside")
	f.contains(f.failure(f.write("f", "x")), "changed since you read it")
	f.holds("f", "five\nfrom outside\n")
}

func TestEditsFromManySessionsAllSurvive(t *testing.T) {
	f := newFixture(t)
	f.put("f", "end")
	var sessions sync.WaitGroup
	for range 20 {
		sessions.Go(func() {
			other := &fixture{T: t, ws: tool.NewWorkspace(f.ws.Root, f.ws.Home)}
			if _, err := other.edit("f", "end", "x end"); err != nil {
				t.Error(err)
			}
		})
	}
	sessions.Wait()
	f.holds("f", strings.Repeat("x ", 20)+"end")
	for path := range locks.Range {
		t.Errorf("%v is still locked", path)
	}
}

func TestWaitForALockCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unlock, _ := lock(t.Context(), "path")
		defer unlock()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			cancel()
		}()
		if _, err := lock(ctx, "path"); !errors.Is(err, context.Canceled) {
			t.Errorf("lock = %v", err)
		}
	})
}

func TestPatch(t *testing.T) {
	f := newFixture(t)
	var content strings.Builder
	for i := 1; i <= 20_000; i++ {
		fmt.Fprintf(&content, "%d\r\n", i)
	}
	f.put("f", strings.NewReplacer("\n5000\r", "\nx\r", "\n5020\r", "\nx\r").Replace(content.String()))
	in := input{"file_path": "f", "old_string": "x", "new_string": "y\nz", "replace_all": true}
	data := f.ok(f.call(t.Context(), Edit(f.ws), in)).Data.(editData)
	want := []hunk{
		{4997, 7, 4997, 8, []string{" 4997", " 4998", " 4999", "-x", "+y", "+z", " 5001", " 5002", " 5003"}},
		{5017, 7, 5018, 8, []string{" 5017", " 5018", " 5019", "-x", "+y", "+z", " 5021", " 5022", " 5023"}},
	}
	if diff := cmp.Diff(want, data.StructuredPatch); diff != "" || data.OriginalFile != nil {
		t.Errorf("original kept: %v; patch: %s", data.OriginalFile != nil, diff)
	}
	if diff := cmp.Diff([]hunk{{1, 2, 1, 2, []string{" ", "-a", "+b"}}}, patch("\na", "\nb")); diff != "" {
		t.Error(diff)
	}
}
