package frontmatter

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func fieldsOf(t interface{ Fatalf(string, ...any) }, matter string) Fields {
	fields, body, err := Parse("---\n" + matter + "\n---\nbody")
	if err != nil || body != "body" {
		t.Fatalf("%q left the body %q and the error %v", matter, body, err)
	}
	return fields
}

func TestFences(t *testing.T) {
	for _, file := range []string{
		"---\na: b\n---\nbody\n",
		"\ufeff---\r\na: b\r\n---\r\nbody\r\n",
		"\n<!-- one\n---\n-->\n<!-- two -->\n--- \n# note\n\n\"a\" : b\n---\t\nbody\n",
	} {
		fields, body, err := Parse(file)
		if !slices.Equal(fields.List("a"), []string{"b"}) || body != "body\n" || err != nil {
			t.Errorf("%q gave %q, %q, %v", file, fields, body, err)
		}
	}
	for file, faulty := range map[string]bool{
		"": false, "# Title\n---\na: b\n---\n": false, "---\nA rule, then prose.\n---\n": false, "<!-- open\n---\na: b\n---\n": false,
		"---\n# Title\n---\nmore": false, "---\na: b\nbody": true,
	} {
		if fields, body, err := Parse(file); fields.List("a") != nil || body != file || (err != nil) != faulty {
			t.Errorf("%q gave %q, %q, %v", file, fields, body, err)
		}
	}
}

func TestLists(t *testing.T) {
	for value, want := range map[string]string{
		"":                                       "",
		"[]":                                     "",
		"null":                                   "",
		"**/*.go":                                "**/*.go",
		"[ab]*.go # why":                         "[ab]*.go",
		"src/*.{ts,tsx}, lib/**,":                "src/*.{ts,tsx}|lib/**",
		`"src/*.{ts,tsx},lib/**"`:                "src/*.{ts,tsx}|lib/**",
		"Read, Bash(a, b), mcp__x":               "Read|Bash(a, b)|mcp__x",
		`"a", 'b'`:                               "a|b",
		`["a #1", 'it''s', c#] # note`:           "a #1|it's|c#",
		"[\n  \"a\", # first\n  b,\n]":           "a|b",
		"\n  - **/*.go\n\n  # note\n  - \"b c\"": "**/*.go|b c",
		"\n- a\n-\n- Bash(git add:*)":            "a|Bash(git add:*)",
		"\n\t- a\n\t- bob's, c":                  "a|bob's|c",
		"|\n  a\n  b":                            "a|b",
		">-\n  a,\n  b":                          "a|b",
	} {
		if got := strings.Join(fieldsOf(t, "list: "+value+"\nnext: x").List("list"), "|"); got != want {
			t.Errorf("%q is %q, want %q", value, got, want)
		}
	}
}

func TestText(t *testing.T) {
	const dialogue = "Use it when: asked.\\n<example>\nContext: a bug\nuser: \"fix it\"\nassistant: on it\nhttps://x.test\n</example>"
	for value, want := range map[string]string{
		dialogue:                           dialogue,
		"[a]":                              "[a]",
		"[a] [b]\nhooks:\n  Stop:\n  - x:": "[a] [b]",
		`"true"`:                           "true",
		`"a\n\"b\""`:                       "a\n\"b\"",
		`"C:\dir"`:                         `C:\dir`,
		"|\n  a\n    b\n  name: c":         "a\n  b\nname: c",
		">\n  a\n  b":                      "a b",
	} {
		fields := fieldsOf(t, "description: "+value+"\ncontext: fork\nname: My Agent")
		if got := text(fields.raw["description"]); got != want {
			t.Errorf("%q is %q, want %q", value, got, want)
		}
		if text(fields.raw["context"]) != "fork" || text(fields.raw["name"]) != "My Agent" {
			t.Errorf("%q hides the keys after it: %q", value, fields)
		}
	}
}

func TestEveryWayToWriteAListAgrees(t *testing.T) {
	item := rapid.StringMatching(`[a-z*][a-z*/.]{0,6}(\{a,b\}|\(a, b\))?`).Filter(func(s string) bool { return s != "null" })
	seeded.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(item, 1, 4).Draw(t, "items")
		var written []string
		for _, item := range items {
			written = append(written, rapid.SampledFrom([]string{item, strconv.Quote(item), "'" + item + "'"}).Draw(t, "quoted"))
		}
		commas := strings.Join(written, ", ")
		for _, value := range []string{commas, "[" + commas + "]", "\n  - " + strings.Join(written, "\n  - "), strconv.Quote(strings.Join(items, ","))} {
			if got := fieldsOf(t, "list: "+value).List("list"); !slices.Equal(got, items) {
				t.Fatalf("%q is %q, want %q", value, got, items)
			}
		}
	})
}
