package testrun

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t *testing.T, dir, output string, limit int) (Results, string) {
	t.Helper()
	results, readable, err := Read("x", filepath.Join(write(t, dir, map[string]string{"out": output}), "out"), "", "/project", time.Time{}, limit)
	if err != nil {
		t.Fatal(err)
	}
	return results, readable
}

func TestRead(t *testing.T) {
	for output, want := range map[string]Results{
		"ok then\n✔ built (1ms)\n": nil,
		"1..5\nok 1 a\nnot ok 2 a\nok 3 b # skip why\nnot ok 4 - c # TODO\nok 5\n": {"a": Passed, "a #2": Failed, "b": Skipped, "c": Skipped, "test 5": Passed},
		"ok 1 - /project/t.js # time=3ms\r\nBail out!\r\n1..2\r\n":                 {"t.js": Passed, "TAP [outside tests]": Failed},
		`{"Action":"run","Package":"p","Test":"TestKilled"}`:                       {"p.TestKilled": Failed},
		"hi\n<testsuite name='S'>\n<testcase classname='S' name='a'><error>\x01</error></testcase><testcase name='b'/></testsuite>\nbye": {
			"S.a": Failed, "S > b": Passed,
		},
		"<testsuites><testcase name='a'/><testca": {"a": Passed, "broken JUnit report [outside tests]": Failed},
	} {
		got, _ := read(t, t.TempDir(), output, 999)
		equal(t, got, want)
	}
}

func TestNamedReportMustBeFresh(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"out": "", "r.xml": "<testsuite><testcase name='a'/></testsuite>"})
	for began, want := range map[time.Duration]Results{-time.Hour: {"a": Passed}, time.Hour: nil} {
		got, _, _ := Read("run --report=r.xml", filepath.Join(dir, "out"), "", dir, time.Now().Add(began), 99)
		equal(t, got, want)
	}
}

func TestFailureSurvivesALongOutput(t *testing.T) {
	noise := strings.Repeat("noise\n", 5000) + strings.Repeat("x", 2*maxLine) + "\n"
	results, readable := read(t, t.TempDir(), noise+"--- FAIL: TestA (0.00s)\n    a_test.go:1: the reason\n"+noise+"FAIL\tp\t0.1s\n", 500)
	equal(t, results["p.TestA"], Failed)
	if len(readable) > 500 || !strings.Contains(readable, "the reason") || !strings.HasSuffix(readable, "0.1s\n") {
		t.Error(readable)
	}
}

func TestAnyOutputFitsTheLimit(t *testing.T) {
	dir := t.TempDir()
	seeded.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{
			"not ok 1 - 한글", "  ---", "  ...", "1..1", "# Subtest: a", "\xff\xff", "<testsuite>", "</testcase>", "▶ s", "  ✖ a (1ms)", "ℹ tests 1", "",
			"--- FAIL: T (0s)", "FAIL\tp\t1s", `{"Action":"fail","Package":"p"}`, `{"Action":"output","Package":"p","Test":"T","Output":"é\n"}`,
		})).Draw(r, "lines")
		limit := rapid.IntRange(0, 150).Draw(r, "limit")
		if _, readable := read(t, dir, strings.Join(lines, "\n"), limit); len(readable) > limit || !utf8.ValidString(readable) {
			r.Fatalf("%q", readable)
		}
	})
}

func TestCompare(t *testing.T) {
	equal(t, Compare(
		Results{"fixed": Failed, "broke": Passed, "red": Failed, "gone": Failed, "off": Passed, "same": Passed, "p [build]": Failed, "m [collect]": Failed, "q.TestA": Failed},
		Results{"fixed": Passed, "broke": Failed, "red": Failed, "new": Passed, "bad": Failed, "off": Skipped, "same": Passed, "q [other tests]": Passed},
	), Comparison{
		Fixed: []string{"fixed", "p [build]", "q.TestA"}, New: []string{"new", "q [other tests]"}, Broke: []string{"bad", "broke"},
		Inherited: []string{"red"}, Gone: []string{"gone", "m [collect]"}, Skipped: []string{"off"},
	})
}

func TestCompareLosesNoFailure(t *testing.T) {
	runs := rapid.MapOf(rapid.SampledFrom([]string{"a", "p.T", "p [build]", "p [other tests]", "f.js [load]"}), rapid.SampledFrom([]Status{Passed, Failed, Skipped}))
	seeded.Check(t, func(r *rapid.T) {
		before, after := runs.Draw(r, "before"), runs.Draw(r, "after")
		c := Compare(before, after)
		for name, status := range after {
			if (status == Failed) != slices.Contains(slices.Concat(c.Broke, c.Inherited), name) {
				r.Fatalf("%s in %+v", name, c)
			}
		}
	})
}

func TestRanNothing(t *testing.T) {
	for output, want := range map[string]bool{
		"":                             false,
		"1..0 # SKIP\n":                true,
		"?   \tp\t[no test files]\n":   true,
		"Ran 0 tests in 0.000s\n\nOK":  true,
		"===== 2 skipped in 0.01s ===": true,
		"?   \tp\t[no test files]\nok  \tq\t0.1s\n":     false,
		"running 0 tests\ntest result: ok. 3 passed; 0": false,
	} {
		results, readable := read(t, t.TempDir(), output, 999)
		equal(t, fmt.Sprint(output, RanNothing(results, readable)), fmt.Sprint(output, want))
	}
}

func TestInstrument(t *testing.T) {
	for command, want := range map[string]string{
		"cd a && A=1 timeout 9 go test ./... 2>&1": "cd a && A=1 timeout 9 go test -json ./... 2>&1",
		"go test -C a . && (go -C b test)":         "go test -C a -json . && (go -C b test -json)",
		"A=1 pytest -q":                            `A=1 PYTEST_ADDOPTS="'--junitxml=/r/pytest-1.xml' ${PYTEST_ADDOPTS-}" pytest -q`,
	} {
		equal(t, Instrument(command, "/r"), want)
	}
	for _, command := range []string{
		"go test | grep -q ok", "{ go test; } >log", "exec >log; go test", `test -n "$(go test)"`, "go test -json", "go test -c", "go vet", "echo go test",
		"pytest -p no:junitxml", "npm test", "go test 'open",
	} {
		equal(t, Instrument(command, "/r"), command)
	}
}
