package file

import "testing"

func TestWriteCreatesFoldersAndKnowsItsOwnWork(t *testing.T) {
	f := newFixture(t)
	f.equal(f.ok(f.write("a/b/c", "한\r\n")).Data.(writeData).Type, "create")
	f.holds("a/b/c", "한\r\n")
	data := f.ok(f.write("a/b/c", "")).Data.(writeData)
	f.equal(data.Type+*data.OriginalFile, "update한\r\n")
	f.holds("a/b/c", "")
}

func TestWriteNeedsACurrentRead(t *testing.T) {
	f := newFixture(t)
	f.put("f", "a\nb\n")
	f.contains(f.failure(f.write("f", "x")), "Read it first")
	f.ok(f.read("f", input{"limit": 1}))
	f.ok(f.write("f", "x"))

	f.put("empty", "")
	f.ok(f.write("empty", "x"))
	f.holds("empty", "x")
}

func TestWriteKeepsTheFormat(t *testing.T) {
	for _, c := range []struct{ name, before, content, after string }{
		{"BOM and CRLF", "\uFEFFa\r\n", "é\nb\n", "\uFEFFé\r\nb\r\n"},
		{"BOM and CRLF sent too", "\uFEFFa\r\n", "\uFEFFb\r\n", "\uFEFFb\r\n"},
		{"a stray CRLF", "a\r\nb\nc\n", "x\n", "x\n"},
		{"UTF-16", "\xFE\xFF\x00a", "한", "\xFE\xFF\xD5\x5C"},
		{"ASCII over Latin-1", "caf\xE9", "tea", "tea"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.put("f", c.before)
			f.ok(f.read("f", nil))
			f.ok(f.write("f", c.content))
			f.holds("f", c.after)
		})
	}
}

func TestWriteNeverGuessesAnEncoding(t *testing.T) {
	f := newFixture(t)
	f.put("f", "caf\xE9")
	f.ok(f.read("f", nil))
	f.contains(f.failure(f.write("f", "thé")), "not UTF-8")
	f.holds("f", "caf\xE9")
}
