//go:build installed

package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// Each project has one test that the work mends, one that stays red, and gains a new one.
func TestBeforeAndAfterWithRealRunners(t *testing.T) {
	t.Parallel()
	const goTest = "package sum\n\nimport \"testing\"\n\n"
	const nodeTest = "const test = require('node:test'), assert = require('node:assert'), sum = require('./sum.js')\n"
	for check, p := range map[string]struct {
		files          map[string]string
		source, newOne string
		added          string
	}{
		"go test ./...": {map[string]string{
			"go.mod": "module sum\n\ngo 1.24\n", "sum.go": "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
			"sum_test.go": goTest + "func TestMended(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestRed(t *testing.T) { t.Fail() }\n",
		}, "sum.go", "more_test.go", goTest + "func TestAdded(t *testing.T) {}\n"},
		"npm test": {map[string]string{
			"package.json": `{"scripts": {"test": "node --test"}}`, "sum.js": "module.exports = (a, b) => a - b\n",
			"sum.test.js": nodeTest + "test('Mended', () => assert.equal(sum(1, 2), 3))\ntest('Red', () => assert.fail())\n",
		}, "sum.js", "more.test.js", nodeTest + "test('Added', () => {})\n"},
		"python3 -m pytest": {map[string]string{
			"adding.py":      "def add(a, b):\n    return a - b\n",
			"test_adding.py": "from adding import add\n\ndef test_Mended():\n    assert add(1, 2) == 3\n\ndef test_Red():\n    assert False\n",
		}, "adding.py", "test_more.py", "def test_Added():\n    pass\n"},
	} {
		t.Run(check, func(t *testing.T) {
			w := newWorld(t, judged(always(approval), calls(edit(p.source, "a - b", "a + b"), write(p.newOne, p.added)), calls(verified())))
			w.env["GOCACHE"], w.env["npm_config_update_notifier"] = strings.TrimSpace(goCache(t)), "false"
			for name, content := range p.files {
				w.write(name, content)
			}
			r, out := w.ending("--check-no-worse", check)
			t.Log(&r)
			out.wantCode(0)
			tests := r.Checks[0].Tests
			equal(t, []int{len(tests.Fixed), len(tests.New), len(tests.Inherited), len(tests.Broke), len(tests.Gone), len(r.Touched)}, []int{1, 1, 1, 0, 0, 0})
			want(t, tests.Fixed[0], "Mended")
			want(t, tests.New[0], "Added")
			want(t, tests.Inherited[0], "Red")
		})
	}
}

func goCache(t *testing.T) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	must(t, err)
	return string(out)
}

func TestTheGateInTheSandboxKeepsDeniedFilesHidden(t *testing.T) {
	const peek = `git --git-dir="$(ls -d ~/.local/share/goppi/trees/*/ | head -1)" cat-file --batch-all-objects --batch`
	w := gated(t, always(approval), inTurn(fix, bash(peek), verified())...)
	w.write("secret", "hunter2")
	w.write("tests/test_peek", "! grep -rqs hunter'2' .\n")
	r, out := w.ending("--check", suite, "--settings", `{"sandbox":{"enabled":true},"permissions":{"deny":["Read(secret)"]}}`)
	out.wantCode(0)
	equal(t, r.Checks[0].Tests.Fixed, []string{"test_bug"})
	wantNot(t, string(w.requestsOf(false)[2].Body), "hunter2")
}

func TestStaleByteCodePassesNoCheck(t *testing.T) {
	w := gated(t, always(approval), inTurn(bash("python3 -c 'import m' && cp -p m.py ~/was && echo x=2 >m.py && touch -r ~/was m.py"), verified())...)
	w.write("m.py", "x=1\n")
	r, _ := w.ending("--check", "python3 -c 'import m; assert m.x == 1'")
	want(t, r.String(), "UNFINISHED", "it failed")
}
