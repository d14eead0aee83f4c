package testrun_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goppi/internal/gate/testrun"
	"goppi/internal/gate/tree"
)

func TestWhichChecksCanFail(t *testing.T) {
	for _, command := range []string{
		"", "# note", "pwd", "exit 0", "make test || true", "make test; echo done", "go test ./... | tee log", "make test &",
		"trap 'exit 0' EXIT; make test", "timeout 9 sh -c 'make test || :'", "jest --passWithNoTests", "flake8 --exit-zero", "make test (",
	} {
		if testrun.Hollow(command) == "" {
			t.Errorf("%q is taken for a check", command)
		}
	}
	for _, command := range []string{
		"make test", "cd x && make test", "set -o pipefail; make test | tee log", "set -e; make; make test", "make test || exit 1",
		"test -f x", "! grep -r TODO src", "diff <(./run) want", `test -z "$(gofmt -l .)"`, "CI=1 npm test 2>&1",
	} {
		if why := testrun.Hollow(command); why != "" {
			t.Errorf("%q is refused: %s", command, why)
		}
	}
}

func TestEachChangeOfOutcomeHasItsPlace(t *testing.T) {
	const passed, failed, skipped = testrun.Passed, testrun.Failed, testrun.Skipped
	got := testrun.Compare(
		testrun.Results{"same": passed, "fixed": failed, "broke": passed, "inherited": failed, "gone": passed, "skipped": failed},
		testrun.Results{"same": passed, "fixed": passed, "broke": failed, "inherited": failed, "skipped": skipped, "new": passed, "new and red": failed},
	)
	want := testrun.Comparison{
		Fixed: []string{"fixed"}, New: []string{"new"}, Broke: []string{"broke", "new and red"},
		Inherited: []string{"inherited"}, Gone: []string{"gone"}, Skipped: []string{"skipped"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAddingATestTouchesNone(t *testing.T) {
	const head = "--- a/a_test.go\n+++ b/a_test.go\n@@ -1,3 +1,6 @@\n func TestA(t *testing.T) {\n"
	for diff, touches := range map[string]int{
		" \tcheck(t)\n }\n+\n+func TestB(t *testing.T) {\n+\tcheck(t)\n+}\n": 0,
		"+\tt.Skip()\n \tcheck(t)\n }\n":                                     1,
		"+\treturn\n \tcheck(t)\n }\n":                                       1,
		"-\tcheck(t)\n }\n":                                                  1,
	} {
		got := testrun.Touched([]tree.Change{{Path: "a_test.go", Kind: tree.Modified}}, nil, func(string) string { return head + diff })
		if len(got) != touches {
			t.Errorf("%q: got %v", diff, got)
		}
	}
}
