package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/guard/permission"
)

const (
	rulesID   = "rules"
	ruleCount = 500
	decisions = 200 // of each command, in a round
)

// manyRules returns settings such as a team gathers over a year.
func manyRules() string {
	lists := map[string][]string{"allow": {"Bash(go test *)"}, "deny": {"Bash(git push *)"}}
	for i := 0; len(lists["allow"])+len(lists["ask"])+len(lists["deny"]) < ruleCount; i++ {
		forms := [...]struct{ list, rule string }{
			{"allow", "Bash(tool%d *)"}, {"allow", "Bash(npm run task%d:*)"}, {"allow", "Bash(git log --author=dev%d)"}, {"allow", "Edit(src/part%d/**)"},
			{"deny", "Bash(git remote%d *)"}, {"deny", "Bash(* --unsafe%d*)"}, {"deny", "Read(**/*.secret%d)"}, {"ask", "Bash(kubectl verb%d *)"},
		}
		form := forms[i%len(forms)]
		lists[form.list] = append(lists[form.list], fmt.Sprintf(form.rule, i))
	}
	return string(codec.Encode(map[string]any{"permissions": lists}))
}

// compareRules times parsing and deciding commands, in this process, beside a
// shell step of the binary with the same rules.
func compareRules(ctx context.Context, lab *lab, own agent, rounds int) (*table, error) {
	commands := [...]struct {
		text string
		want permission.Verdict
	}{
		{"echo step", permission.Allow},
		{"git -C sub push origin main", permission.Deny},
		{"go test ./... 2>&1 | tail -n 20 && git status --short", permission.Allow},
		{"grep -rn TODO README.md docs src | sort | head", permission.Allow},
	}
	root, rules := permission.Resolve(lab.scratch), manyRules()
	folders := settings.Folders{Home: root + "/home", Claude: root + "/claude", Config: root + "/config", Data: root + "/data", Managed: root + "/managed"}
	setup := guard.Load(guard.Options{Settings: settings.Options{Root: root, Folders: folders, Flag: rules}})
	own.args = append([]string{"--settings", rules}, own.args...)

	t := &table{heading: fmt.Sprintf("**Rules**: deciding against %d (µs)", ruleCount), columns: []string{"Deciding", "A shell step"}, ratio: "Share"}
	for _, c := range commands {
		t.addLine("`"+c.text+"`", target{ratio: 0.1})
	}
	for round := 1; round <= rounds; round++ {
		fmt.Fprintf(os.Stderr, "round %d of %d: rules\n", round, rounds)
		trial, err := lab.run(ctx, own, echoing())
		if err != nil {
			return nil, err
		}
		for i, c := range commands {
			for _, ms := range trial.stepTimes() {
				t.lines[i].cells[1].add([]float64{1e3 * ms}, nil)
			}
			for range decisions {
				began := time.Now()
				d := setup.Policy.Decide(permission.Call{Tool: "Bash", Effects: setup.Inspect(c.text, root, false, nil)})
				t.lines[i].cells[0].add([]float64{1e3 * milliseconds(began, time.Now())}, nil)
				if d.Verdict != c.want {
					return nil, fmt.Errorf("%s: %s, because %s", c.text, d.Verdict, d.Reason)
				}
			}
		}
	}
	return t, nil
}
