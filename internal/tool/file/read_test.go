package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"goppi/internal/base/codec"
	"goppi/internal/tool"
)

func TestReadText(t *testing.T) {
	long := strings.Repeat("x", bufferSize-1)
	for _, c := range []struct {
		name, content string
		options       input
		want          string
	}{
		{"plain", "a\n\tb\n", nil, "1\ta\n2\t\tb"},
		{"no final newline", "a\nb", nil, "1\ta\n2\tb"},
		{"blank line", "\n", nil, "1\t"},
		{"BOM and CRLF", "\uFEFFa\r\nb\r\n", nil, "1\ta\n2\tb"},
		{"CRLF across buffers", long + "\r\nb", nil, "1\t" + long + "\n2\tb"},
		{"UTF-16LE", "\xFF\xFE\x5C\xD5\r\x00\n\x00b\x00", nil, "1\t한\n2\tb"},
		{"UTF-16BE", "\xFE\xFF\xD5\x5C", nil, "1\t한"},
		{"range", "a\nb\nc\nd\n", input{"offset": 2, "limit": 2}, "2\tb\n3\tc\n[4 lines in all; offset 4 continues.]"},
		{"range to the end", "a\nb\n", input{"offset": 2, "limit": 1}, "2\tb"},
		{"empty", "", nil, "[The file is empty.]"},
		{"past the end", "a\nb\n", input{"offset": 3}, "[Offset 3 is past the end: the last line is 2.]"},
		{"Latin-1", "caf\xE9\n", nil, "1\tcaf\uFFFD\n[The file is not UTF-8. \uFFFD marks the bytes that cannot be shown; Edit keeps them.]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.put("f", c.content)
			result := f.ok(f.read("f", c.options))
			f.equal(result.Content.Text(), c.want)
			if counts := c.name != "past the end"; (len(result.Saw) == 1) != counts {
				t.Errorf("Saw = %v", result.Saw)
			}
		})
	}
}

func TestPagingReachesEveryLineWithinTheCap(t *testing.T) {
	f := newFixture(t)
	f.limits.MaxTokens = 100
	var lines []string
	for i := range 300 {
		lines = append(lines, fmt.Sprintf("line %d", i))
	}
	lines[150] = strings.Repeat("한", 1<<20)
	f.put("f", strings.Join(lines, "\n"))

	var got []string
	for more := true; more; {
		result := f.ok(f.read("f", input{"offset": len(got) + 1}))
		shown, data := result.Content.Text(), result.Data.(readData).File.(textData)
		if len(shown) > 400+150 || !utf8.ValidString(shown) || data.NumLines == 0 || strings.Contains(shown, "UTF-8") {
			t.Fatalf("bad page of %d bytes: %.500q", len(shown), shown)
		}
		if data.StartLine == 151 {
			f.contains(shown, "Line 151 has 3145728 bytes and is clipped")
		}
		got = append(got, strings.Split(data.Content, "\n")...)
		more = strings.Contains(shown, fmt.Sprintf("offset %d continues", len(got)+1))
	}
	lines[150] = strings.Repeat("한", 131)
	if !slices.Equal(got, lines) {
		t.Errorf("the pages hold %q", got)
	}
}

func TestRangeOfAHugeFileNeedsLittleMemory(t *testing.T) {
	f := newFixture(t)
	f.put("f", strings.Repeat("some text\n", 1000))
	f.must(os.Truncate(f.ws.Abs("f"), 4<<30))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	shown := f.text(f.read("f", input{"offset": 999, "limit": 1}))
	runtime.ReadMemStats(&after)
	f.equal(shown, "999\tsome text\n[Offset 1000 continues.]")
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestReadRefusals(t *testing.T) {
	f := newFixture(t)
	f.put("dir/config.yaml", "a")
	f.put("dir/handlers.go", "a")
	f.put("a.out", "\x7FELF\x00\x01")
	f.contains(f.failure(f.read("dir", nil)), "is a folder")
	f.contains(f.failure(f.read("a.out", nil)), "binary file")
	f.contains(f.failure(f.read("dir/config.yml", nil)), "does not exist", f.ws.Root, "config.yaml?")
	f.contains(f.failure(f.read("dir/handler.go", nil)), "handlers.go?")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.call(ctx, Read(f.ws, Limits{}), input{"file_path": "dir/config.yaml"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gave %v", err)
	}
}

func TestNamesThatLookAlike(t *testing.T) {
	f := newFixture(t)
	const decomposed = "\u1112\u1161\u11AB/Shot 9.41\u202FAM.txt"
	f.put(decomposed, "variant")
	f.equal(f.text(f.read("한/Shot 9.41 AM.txt", nil)), "1\tvariant")
	action, err := Read(f.ws, Limits{}).Prepare(codec.Encode(input{"file_path": "한/Shot 9.41 AM.txt"}))
	f.must(err)
	f.contains(action.Effects.Reads[0], "9.41\u202FAM")

	f.put("a\u00A0b", "one")
	f.put("a\u202Fb", "other")
	f.contains(f.failure(f.read("a b", nil)), "does not exist")
	f.put("a b", "exact")
	f.equal(f.text(f.read("a b", nil)), "1\texact")
}

func TestPrepareDeclaresEffectsAndRevealsNothing(t *testing.T) {
	f := newFixture(t)
	in := codec.Encode(input{"file_path": "no/such", "old_string": "a", "new_string": "b"})
	for _, each := range []*tool.Tool{Read(f.ws, Limits{}), Write(f.ws), Edit(f.ws)} {
		action, err := each.Prepare(in)
		f.must(err)
		declared := action.Effects.Writes
		if each.Name == "Read" {
			declared = action.Effects.Reads
		}
		if !slices.Equal(declared, []string{f.ws.Abs("no/such")}) || action.Effects.ReadOnly != (each.Name == "Read") {
			t.Errorf("%s declares %+v", each.Name, action.Effects)
		}
		if !codec.Raw(each.Schema).IsValid() {
			t.Errorf("%s has a schema that is not JSON", each.Name)
		}
	}
}
