//go:build installed

package testrun

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// run runs a real runner, and checks that Instrument kept its exit status.
func run(t *testing.T, dir, command string, status int) (Results, string) {
	t.Helper()
	reports, output := filepath.Join(t.TempDir(), "with space"), filepath.Join(t.TempDir(), "output")
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	bash := exec.Command("bash", "-c", `bash -c "$0" >"$1" 2>&1`, Instrument(command, reports), output)
	bash.Dir, bash.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GOCACHE=" + strings.TrimSpace(string(cache)), "npm_config_update_notifier=false"}
	began := time.Now()
	_ = bash.Run()
	results, readable, err := Read(command, output, reports, dir, began, 20000)
	if err != nil || bash.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, %v\n%s", command, bash.ProcessState, err, readable)
	}
	return results, readable
}

func TestGo(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"go.mod": "module m\n", "none/a.go": "package none", "bad/a_test.go": "package bad\nvar a int = missing",
		"exits/a_test.go": "package exits\nimport \"os\"\nfunc init() { os.Exit(1) }",
		"a/a_test.go": `package a
			import "testing"
			func TestOK(t *testing.T) { t.Log("chatter") }
			func TestSkip(t *testing.T) { t.Skip() }
			func TestBad(t *testing.T) { t.Run("sub one", func(t *testing.T) { t.Parallel(); t.Error("the reason") }) }`,
	})
	want := Results{"m/a.TestOK": Passed, "m/a.TestSkip": Skipped, "m/a.TestBad": Failed, "m/a.TestBad/sub_one": Failed, "m/bad [build]": Failed, "m/exits [outside tests]": Failed}
	results, readable := run(t, dir, "go test ./...", 1)
	equal(t, results, want)
	if !strings.Contains(readable, "the reason") || !strings.Contains(readable, "undefined: missing") || strings.Contains(readable, "chatter") || strings.Contains(readable, "Action") {
		t.Error(readable)
	}
	results, _ = run(t, dir, "sh -c 'go test -v ./...'", 1)
	equal(t, results, want)
	results, _ = run(t, dir, "sh -c 'go test ./a'", 1)
	equal(t, results, Results{"m/a.TestBad": Failed, "m/a.TestBad/sub_one": Failed, "m/a [other tests]": Passed})
	for _, command := range []string{"go test ./none", "go test -run Nothing ./a", "go test -run Skip ./a", "sh -c 'go test -run Nothing ./a'"} {
		if !RanNothing(run(t, dir, command, 0)) {
			t.Errorf("%s ran something", command)
		}
	}
	equal(t, RanNothing(run(t, dir, "go test -run OK ./a ./none", 0)), false)
}

func TestNode(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"package.json": `{"scripts": {"test": "node --test"}}`, "b.test.js": "syntax(",
		"a.test.js": `const {test, describe, it} = require('node:test')
			test('a # b', () => {})
			describe('s', () => { it('x', () => {}); it('x', () => { throw Error('the reason\n...\nok 3 - no test') }); it.skip('y', () => {}); it.todo('z') })`,
	})
	for _, command := range []string{"npm test", "node --test --test-reporter=spec", "node --test --test-reporter=junit"} {
		results, readable := run(t, dir, command, 1)
		delete(results, "s")
		want := Results{"a # b": Passed, "s > x": Passed, "s > x #2": Failed, "s > y": Skipped, "s > z": Skipped, "b.test.js [load]": Failed}
		if strings.HasSuffix(command, "junit") {
			delete(want, "b.test.js [load]")
			want["b.test.js"] = Failed
		}
		equal(t, results, want)
		equal(t, strings.Contains(readable, "the reason"), true)
	}
	equal(t, RanNothing(run(t, t.TempDir(), "node --test", 0)), true)
	write(t, dir, map[string]string{"c.test.js": "const t = require('node:test'); t.describe('s', () => { t.it.skip('a') })"})
	equal(t, RanNothing(run(t, dir, "node --test c.test.js", 0)), true)
}

func TestPytest(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"Makefile": "test:\n\tpython3 -m pytest --continue-on-collection-errors\n", "tests/test_b.py": "import missing",
		"tests/test_a.py": "import pytest\n@pytest.mark.parametrize('n', [0, 1])\ndef test_n(n): assert n\nclass TestC:\n  def test_s(self): pytest.skip()\n",
	})
	before, _ := run(t, dir, "make test", 2)
	equal(t, before, Results{"tests.test_a.test_n[0]": Failed, "tests.test_a.test_n[1]": Passed, "tests.test_a.TestC.test_s": Skipped, "tests.test_b [collect]": Failed})
	write(t, dir, map[string]string{"tests/test_b.py": "def test_b(): pass"})
	after, _ := run(t, dir, "pytest tests/test_b.py && pytest tests/test_a.py", 1)
	equal(t, Compare(before, after), Comparison{Fixed: []string{"tests.test_b [collect]"}, New: []string{"tests.test_b.test_b"}, Inherited: []string{"tests.test_a.test_n[0]"}})
	equal(t, RanNothing(run(t, dir, "pytest -k TestC --junitxml=own.xml", 0)), true)
}
