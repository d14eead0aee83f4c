package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goppi/internal/model/modeltest"
)

func TestTableJudgesAgainstTheBestPeerThatWorked(t *testing.T) {
	broken := cell{samples: []float64{1}, failure: errors.New("exit status 3")}
	of := func(samples ...float64) cell { return cell{samples: samples} }
	table := table{heading: "Work", columns: []string{"goppi", "a", "b"}, lines: []line{
		{"fast", target{ratio: 0.5}, []cell{of(1, 90, 2), of(3, 5), of(400)}},
		{"slow|er", target{ratio: 0.5}, []cell{of(3), of(4), broken}},
		{"alone", target{ratio: 0.5}, []cell{of(3), broken, broken}},
		{"small", target{limit: 12}, []cell{of(12), of(6), of(7)}},
		{"broken", target{limit: 12}, []cell{broken, of(6), of(7)}},
	}}
	const want = `| Work | goppi | a | b | goppi ÷ best peer | Target | Holds |
|---|--:|--:|--:|--:|--:|---|
| fast | 2.0 | 4.0 | 400 | 0.50× | ≤ 0.50× | yes |
| slow\|er | 3.0 | 4.0 | failed | 0.75× | ≤ 0.50× | **no** |
| alone | 3.0 | failed | failed |  | ≤ 0.50× | no peer |
| small | 12.0 | 6.0 | 7.0 | 2.00× | ≤ 12 | yes |
| broken | failed | 6.0 | 7.0 |  | ≤ 12 | **no** |

- b failed: exit status 3
- a failed: exit status 3
- goppi failed: exit status 3
`
	if diff := cmp.Diff(want, table.markdown()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyRealWorkCounts(t *testing.T) {
	after := func(result string) []*modeltest.Request {
		turns := []modeltest.Turn{{Role: "user"}, {Role: "assistant"}, {Role: "user", Results: []modeltest.Result{{Text: result}}}}
		return []*modeltest.Request{{Turns: turns[:1]}, {Turns: turns}}
	}
	for _, test := range []struct {
		name     string
		requests []*modeltest.Request
		stdout   string
		failure  string
	}{
		{"done", after("step 0."), "All done.\n", ""},
		{"stopped early", after("")[:1], "All done.\n", "made 1 requests"},
		{"cut the history", []*modeltest.Request{{}, {Turns: after("step 0.")[1].Turns[2:]}}, "All done.\n", ""},
		{"dropped the result", []*modeltest.Request{{}, {}}, "All done.\n", "ends in 0 results"},
		{"denied the call", after("may not run echo 'step' 0."), "All done.\n", "lacks"},
		{"printed nothing", after("step 0."), "", "standard output"},
	} {
		trial := trial{plan: echoing().plan(goppi(), ""), requests: test.requests, stdout: test.stdout}
		trial.steps = trial.steps[:1]
		if err := trial.verify(); (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.failure)
		}
	}
}

func TestTheCallersInstallationIsLeftAlone(t *testing.T) {
	installed := t.TempDir()
	program := filepath.Join(installed, "agent.exe")
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", installed)
	t.Setenv("HOME", installed)
	t.Setenv("ANTHROPIC_API_KEY", "personal")

	if found := (&lab{}).find("agent.exe"); found != "" {
		t.Errorf("found %s unasked", found)
	}
	if found := (&lab{peerFolders: []string{installed}}).find("agent.exe"); found != program {
		t.Errorf("found %q, want %s", found, program)
	}
	env := (&lab{}).command(t.Context(), "scratch", program).Env
	if !slices.Contains(env, "HOME=scratch") || slices.Contains(env, "ANTHROPIC_API_KEY=personal") {
		t.Errorf("environment = %q", env)
	}
}
