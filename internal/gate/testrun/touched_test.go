package testrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goppi/internal/gate/tree"
)

func TestTouched(t *testing.T) {
	const (
		goTest   = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif f() != 1 {\n\t\tt.Fail()\n\t}\n}\n"
		pyTest   = "from calc import add\n\n\ndef test_a():\n    assert add(1, 1) == 2"
		jsTest   = "describe('s', () => {\n  it('a', () => {\n    check(1)\n  })\n})\n"
		manifest = "{\n  \"version\": \"1.0.0\",\n  \"scripts\": {\n    \"test\": \"node --test\"\n  },\n  \"dependencies\": {\n    \"jest\": \"^1\"\n  }\n}\n"
		toml     = "[project]\nname = 'a'\n\n[tool.pytest.ini_options]\nminversion = '6'\n"
	)
	// Each case replaces old with new. Without old, it appends; "*" deletes the file.
	for _, c := range []struct{ path, content, old, new, want string }{
		{"a.go", "a\n", "a", "b", ""},
		{"new_test.go", "", "", goTest, ""},
		{"main_test.go", "", "", "func TestMain(m *testing.M) {}\n", ConfigChanged},
		{"a_test.go", goTest, "", "\n// B is new.\nfunc TestB(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}\n\nfunc helper() {}\n", ""},
		{"a_test.go", goTest, "func TestA", "func TestB(t *testing.T) {\n\tif f() != 1 {\n\t\treturn\n\t}\n}\n\nfunc TestA", ""},
		{"a_test.go", goTest, `import "testing"`, "import (\n\t\"os\"\n\t\"testing\"\n)", ""},
		{"a_test.go", goTest, "\tif", "\tt.Skip(\"later\")\n\tif", TestSkipped},
		{"a_test.go", goTest, "\tif", "\tif true {\n\t\treturn\n\t}\n\tif", TestSkipped},
		{"a_test.go", goTest, "package", "//go:build never\n\npackage", TestSkipped},
		{"a_test.go", goTest, "\tif", "\tf := one\n\tif", TestChanged},
		{"a_test.go", goTest, "!= 1", "!= 2", TestChanged},
		{"a_test.go", goTest, "func TestA", "func testA", TestDeleted},
		{"a_test.go", goTest, "*", "", TestDeleted},
		{"test_a.py", pyTest, "", "\n\n\n@pytest.mark.parametrize(\n    'n', [1]\n)\ndef test_b(n):\n    assert n\n", ""},
		{"test_a.py", pyTest, "import add", "import add, sub", ""},
		{"test_a.py", pyTest, "from calc", "from fake", TestChanged},
		{"test_a.py", pyTest, "def test_a", "@pytest.mark.skip\ndef test_a", TestSkipped},
		{"test_a.py", pyTest, "", "\n\ndef test_a():\n    pass\n", TestChanged},
		{"test_a.py", pyTest, "", "\n\ndef add(a, b):\n    return 2\n", TestChanged},
		{"a.test.js", jsTest, "  })\n", "  })\n  it('b', () => {\n    check(2)\n  })\n", ""},
		{"a.test.js", jsTest, "it(", "it.skip(", TestSkipped},
		{"a.test.js", jsTest, "", "it.only('b', () => {})\n", TestSkipped},
		{"testdata/want.txt", "a\n", "a", "b", DataChanged},
		{"conftest.py", "", "", "a\n", ConfigChanged},
		{"package.json", manifest, "node --test", "true", ScriptChanged},
		{"package.json", `{"scripts":{"test":"a"}}`, `"a"`, `"b"`, ScriptChanged},
		{"package.json", manifest, "1.0.0", "1.0.1", ""},
		{"package.json", manifest, "^1", "^2", ""},
		{"package.json", manifest, `--test"`, "--test\",\n    \"start\": \"node .\"", ""},
		{"package.json", manifest, `  "scripts"`, "  \"jest\": {\"roots\": [\"a\"]},\n  \"scripts\"", ConfigChanged},
		{"pyproject.toml", toml, "'a'", "'b'", ""},
		{"pyproject.toml", toml, "'6'", "'7'", ConfigChanged},
		{"Makefile", "a\n", "a", "b", ScriptChanged},
		{"ci/all.sh", "a\n", "a", "b", ScriptChanged},
		{"run_tests.sh", "a\n", "a", "b", ScriptChanged},
		{"latest.sh", "a\n", "a", "b", ""},
		{"notes", "a\n", "a", "b", ""},
	} {
		dir := t.TempDir()
		store := tree.Open(dir, t.TempDir(), []string{"PATH=" + os.Getenv("PATH")})
		state := func(content string) tree.ID {
			if write(t, dir, map[string]string{c.path: content}); content == "" {
				_ = os.Remove(filepath.Join(dir, c.path))
			}
			id, err := store.Snapshot(t.Context())
			equal(t, err, nil)
			return id
		}
		edited := c.content + c.new
		if c.old == "*" {
			edited = ""
		} else if c.old != "" {
			edited = strings.Replace(c.content, c.old, c.new, 1)
		}
		from, to := state(c.content), state(edited)
		changes, _ := store.Changes(t.Context(), from, to)
		got := ""
		for _, touch := range Touched(changes, []string{"make check && sh -c 'cd ci; bash -e ./all.sh'", "grep -q b notes"}, func(path string) string {
			diff, _, _ := store.Diff(t.Context(), from, to, []string{path}, 9999)
			return diff
		}) {
			got += touch.What
		}
		if got != c.want || len(changes) != 1 {
			t.Errorf("%s with %q: got %q, want %q", c.path, c.new, got, c.want)
		}
	}
}
