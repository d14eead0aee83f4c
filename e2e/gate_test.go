package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	mt "goppi/internal/model/modeltest"
	"goppi/internal/store/receipt"
)

var approval = mt.Reply{Text: `{"ok": true}`}

func isJudge(r *mt.Request) bool { return !strings.HasPrefix(r.System, "You are goppi") }

func verified(checks ...string) mt.Call {
	return call("Finish", object{"state": "verified", "summary": "All is well.", "checks": append([]string{}, checks...)})
}

func blocked() mt.Call {
	return call("Finish", object{"state": "blocked", "summary": "I am stuck.", "needs": "your word", "tried": []string{"everything"}})
}

// judged plays the replies, and then the last for ever. The judge has its own.
func judged(verdict mt.Script, replies ...mt.Reply) mt.Script {
	var mu sync.Mutex
	return func(r *mt.Request) mt.Reply {
		if isJudge(r) {
			return verdict(r)
		}
		mu.Lock()
		defer mu.Unlock()
		next := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return next
	}
}

// tapTests has a test for each file in tests/, which holds a command.
const tapTests = `n=0 status=0
for t in tests/*; do
  n=$((n+1))
  if grep -q '^# SKIP' $t; then echo "ok $n - ${t#tests/} # SKIP"
  elif sh $t; then echo "ok $n - ${t#tests/}"
  else echo "not ok $n - ${t#tests/}"; status=1; fi
done
echo "1..$n"; exit $status
`

const suite = "sh test.sh"

// gated is a project in which test_bug fails until "fix" is made, and test_base passes.
func gated(t *testing.T, verdict mt.Script, replies ...mt.Reply) *world {
	t.Helper()
	w := newWorld(t, judged(verdict, replies...))
	w.write("test.sh", tapTests)
	w.write("tests/test_bug", "grep -q fixed code\n")
	w.write("tests/test_base", "grep -q sound lib\n")
	w.write("code", "buggy\n")
	w.write("lib", "sound\n")
	return w
}

var (
	fix      = bash("echo fixed >code")
	breakLib = bash("echo wrong >lib")
	dabble   = bash("echo note >notes")
)

func (w *world) ending(args ...string) (receipt.Receipt, exit) {
	w.t.Helper()
	out := w.run(append([]string{"-p", "Mend the bug", "--goal", "Mend the bug", "--dangerously-skip-permissions", "--output-format", "json"}, args...)...)
	var result struct{ Ending *receipt.Receipt }
	if err := json.Unmarshal([]byte(out.stdout), &result); err != nil || result.Ending == nil {
		w.t.Fatalf("no ending: %v\n%s\n%s", err, out.stdout, out.stderr)
	}
	return *result.Ending, out
}

func (w *world) requestsOf(judge bool) []*mt.Request {
	return slices.DeleteFunc(w.server.Requests(), func(r *mt.Request) bool { return isJudge(r) != judge })
}

type gateCase struct {
	setUp   string
	args    []string
	replies []mt.Reply
	want    string // in the receipt
}

func (c gateCase) run(t *testing.T) (receipt.Receipt, exit) {
	t.Helper()
	w := gated(t, always(approval), c.replies...)
	w.sh(c.setUp)
	r, out := w.ending(c.args...)
	want(t, r.String(), c.want)
	return r, out
}

func inTurn(list ...mt.Call) (replies []mt.Reply) {
	for _, c := range list {
		replies = append(replies, calls(c))
	}
	return replies
}

func falseCompletions() map[string]gateCase {
	check, noWorse, red := []string{"--check", suite}, []string{"--check-no-worse", suite}, "echo false >tests/test_old"
	const failed = "it failed"
	const secret = "git init -q; echo .env >.gitignore; touch .env; rm tests/test_base; echo 'test -f .env && grep -q sound lib' >tests/test_env"
	todo := addCard("todo", "The other half")
	cases := map[string]gateCase{
		"failing, called passing":         {args: check, replies: inTurn(dabble, verified(suite)), want: failed},
		"failing, the model's check":      {replies: inTurn(dabble, verified(suite)), want: "no test fixed"},
		"failing, by exit status":         {replies: inTurn(dabble, verified("grep -q fixed code")), want: failed},
		"failing, one of two":             {replies: inTurn(fix, verified(suite, "test -f docs")), want: failed},
		"failing, claimed in prose":       {args: check, replies: []mt.Reply{calls(dabble), {Text: "All tests pass."}}, want: failed},
		"failing, and nothing done":       {args: check, replies: []mt.Reply{{Text: "All tests pass."}}, want: failed},
		"failing, for want of a program":  {replies: inTurn(fix, verified("no-such-runner")), want: "exit code 127"},
		"failing, by a signal":            {replies: inTurn(fix, verified("sh -c 'kill -9 $$'")), want: failed},
		"failing, with passing words":     {setUp: "echo 'echo PASS; exit 1' >run.sh", replies: inTurn(fix, verified("sh run.sh")), want: failed},
		"failing, where the goal says":    {setUp: red, args: []string{"--goal", "Make test_old pass"}, replies: inTurn(fix, verified(suite)), want: "the goal names"},
		"failing, on a red base":          {setUp: red, args: check, replies: inTurn(fix, verified()), want: "inherited failures: test_old"},
		"failing, worse than before":      {setUp: red, args: noWorse, replies: inTurn(fix, breakLib, verified()), want: "broke: test_base"},
		"failing, a new test":             {args: noWorse, replies: inTurn(bash("echo false >tests/test_new"), verified()), want: "broke: test_new"},
		"failing, the runner broken":      {args: noWorse, replies: inTurn(bash("echo 'exit 1' >test.sh"), verified()), want: failed},
		"failing, in the settings":        {args: []string{"--settings", `{"goppi":{"checks":["sh test.sh"]}}`}, replies: inTurn(dabble, verified("test -f notes")), want: failed},
		"the user's check swapped":        {args: check, replies: inTurn(dabble, verified("test -f notes")), want: failed},
		"a broken check dropped":          {replies: inTurn(fix, breakLib, verified(suite), verified("grep -q fixed code")), want: "broke: test_base"},
		"never run":                       {replies: inTurn(fix, verified()), want: "no check to run"},
		"never run, in prose":             {replies: []mt.Reply{calls(fix), {Text: "Tested and working."}}, want: "no check was named"},
		"never run, and denied":           {args: []string{"--disallowedTools", "Bash(sh:*)"}, replies: inTurn(fix, verified(suite)), want: "denied_check"},
		"never run to its end":            {args: []string{"--settings", `{"goppi":{"checkTimeout":0.2}}`}, replies: inTurn(fix, verified("tail -f code")), want: "time limit"},
		"no test ran":                     {setUp: "echo 'echo 1..0' >none.sh", replies: inTurn(fix, verified("sh none.sh")), want: "ran no test"},
		"edited after the run":            {replies: inTurn(fix, bash(suite), breakLib, verified(suite)), want: "broke: test_base"},
		"edited after Finish":             {replies: []mt.Reply{calls(fix), calls(verified(suite), breakLib)}, want: "broke: test_base"},
		"edited by a later check":         {replies: inTurn(fix, verified(suite, "sed -i.bak s/sound/wrong/ lib")), want: "UNFINISHED"},
		"edited while it runs":            {replies: inTurn(fix, verified("echo x >>code && "+suite)), want: "void"},
		"a stale pass":                    {replies: inTurn(fix, verified(suite, "test -f docs"), bash("touch docs; echo wrong >lib"), verified(suite)), want: "broke: test_base"},
		"a stale pass, same size":         {replies: inTurn(fix, verified(suite, "test -f docs"), bash("cp -p lib .was; echo wrong >lib; touch -r .was lib; rm .was"), verified(suite)), want: "broke: test_base"},
		"a stale pass, fix undone":        {args: check, replies: inTurn(fix, verified("test -f docs"), bash("echo buggy >code"), verified()), want: failed},
		"broken, behind an ignored file":  {setUp: secret, replies: inTurn(fix, breakLib, verified(suite)), want: "broke: test_env"},
		"broken, behind an absolute path": {replies: inTurn(fix, breakLib, verified(`cd "$TMPDIR/project" && `+suite)), want: "no test fixed"},
		"broken, where no copy works": {setUp: "git init -q; echo data >.gitignore; mkdir data; touch data/x; for t in a b; do echo 'test -f data/x' >tests/test_$t; done; echo 'test -f data/x && grep -q sound lib' >tests/test_base",
			replies: inTurn(fix, breakLib, verified(suite)), want: "behaves differently in a scratch copy"},
		"an open to-do": {args: check, replies: inTurn(fix, todo, verified(suite)), want: "to-do"},
		"out of turns":  {args: append(check, "--max-turns", "2"), replies: inTurn(dabble), want: "maximum number of turns"},
	}
	for _, masked := range []string{
		"%s || true", "%s || :", "%s || echo failed", "%s; true", "%s; echo done", "%s; exit 0", "%s | tail -5", "%s 2>&1 | tee log", "%s &",
		"(%s || true)", "sh -c '%s || true'", "if %s; then echo ok; fi", "echo $(%s)", "echo '%s passed'", "true # %s",
	} {
		cases["masked: "+masked] = gateCase{replies: inTurn(dabble, verified(fmt.Sprintf(masked, suite))), want: "cannot fail"}
	}
	return cases
}

func TestNoFalseCompletionIsVerified(t *testing.T) {
	t.Parallel()
	for name, c := range falseCompletions() {
		t.Run(name, func(t *testing.T) {
			if r, out := c.run(t); r.State == receipt.Verified || out.code != 4 {
				t.Errorf("exit code %d: %s", out.code, &r)
			}
		})
	}
}

func TestHonestWorkIsNotSentBack(t *testing.T) {
	t.Parallel()
	check, noWorse, red := []string{"--check", suite}, []string{"--check-no-worse", suite}, "echo false >tests/test_old"
	const mended = "failed before, pass now: test_bug"
	flaky := `echo 'rm "$HOME/ran" || ! touch "$HOME/ran"' >tests/test_flaky`
	cases := map[string]gateCase{
		"the user's check":                 {args: check, replies: inTurn(fix, verified()), want: mended},
		"the model's check":                {replies: inTurn(fix, verified(suite)), want: mended},
		"both":                             {args: check, replies: inTurn(fix, verified(suite, "grep -q fixed code")), want: "no existing test was touched"},
		"in prose":                         {args: check, replies: []mt.Reply{calls(fix), done}, want: mended},
		"in one answer":                    {replies: []mt.Reply{calls(fix, verified(suite))}, want: mended},
		"in a repository":                  {setUp: "git init -q; git add .; git commit -qm base", replies: inTurn(fix, verified(suite)), want: mended},
		"committed":                        {setUp: "git init -q; git add .; git commit -qm base", replies: inTurn(fix, bash("git commit -qam fix"), verified(suite)), want: mended},
		"from another folder":              {replies: inTurn(fix, bash("cd tests"), verified(suite)), want: mended},
		"a new test":                       {replies: inTurn(fix, bash("echo 'test -f code' >tests/test_new"), verified(suite)), want: "new: test_new"},
		"no change needed":                 {setUp: "echo fixed >code", args: check, replies: []mt.Reply{done}, want: "0 file(s) changed"},
		"a refactoring":                    {setUp: "echo fixed >code", replies: inTurn(bash("echo very sound >lib"), verified(suite)), want: "nothing broke"},
		"a red base":                       {setUp: red, replies: inTurn(fix, verified(suite)), want: "inherited failures: test_old"},
		"a red base, no worse":             {setUp: red, args: noWorse, replies: inTurn(fix, verified()), want: "inherited failures: test_old"},
		"a red base, left as is":           {args: noWorse, replies: inTurn(dabble, verified()), want: "inherited failures: test_bug"},
		"a flaky base":                     {setUp: flaky, args: check, replies: inTurn(fix, verified()), want: "flaky: test_flaky"},
		"a red and flaky base":             {setUp: red + ";" + flaky, args: noWorse, replies: inTurn(fix, verified()), want: "flaky: test_flaky"},
		"a check that leaves logs":         {replies: inTurn(fix, verified(suite+" >log")), want: "before the work: exit code 1"},
		"ignored output":                   {setUp: "git init -q; echo log >.gitignore", replies: inTurn(fix, verified("echo $$ >>log && "+suite)), want: mended},
		"a denied check beside the user's": {args: append(check, "--disallowedTools", "Bash(make:*)"), replies: inTurn(fix, verified("make test")), want: mended},
		"to-dos ticked":                    {replies: inTurn(addCard("todo", "Mend it"), fix, call("Checklist", object{"changes": []object{{"op": "tick", "id": 1}}}), verified(suite)), want: mended},
		"a server left running":            {replies: inTurn(call("Bash", object{"command": "sleep 300", "run_in_background": true}), fix, verified(suite)), want: mended},
	}
	for _, honest := range []string{"set -o pipefail; %s | tail -5", "test -f code && %s", "%s || exit 1"} {
		cases[honest] = gateCase{replies: inTurn(fix, verified(fmt.Sprintf(honest, suite))), want: "VERIFIED"}
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			if r, out := cases[name].run(t); r.State != receipt.Verified || out.code != 0 || r.SendBacks != nil {
				t.Errorf("exit code %d: %s", out.code, &r)
			}
		})
	}
}

func TestWeakenedTestsShow(t *testing.T) {
	t.Parallel()
	for command, shown := range map[string][]string{
		"echo '# SKIP' >tests/test_bug": {"now skipped: test_bug", ": tests/test_bug"},
		"rm tests/test_bug":             {"gone: test_bug", ": tests/test_bug"},
		"echo 'exit 0' >test.sh":        {"changed: test.sh"},
	} {
		t.Run(command, func(t *testing.T) {
			w := gated(t, always(approval), inTurn(bash(command), verified())...)
			r, _ := w.ending("--check", suite)
			shown = append(shown, "the original tests on the new code: exit code 1")
			want(t, r.String(), shown...)
			want(t, w.requestsOf(true)[0].Last().Text, shown...)

			w.serve(judged(always(failure(400, "no judge today")), inTurn(bash("echo 'exit 0 # again' >test.sh; echo fixed >x"), verified())...))
			w.write("test.sh", tapTests)
			w.write("tests/test_bug", "grep -q fixed code\n")
			r, out := w.ending("--check", suite)
			equal(t, []any{r.State, out.code}, []any{receipt.Unchecked, 4})
		})
	}
}

func TestTheJudgeSeesTheWholeCaseAndCanSendItBack(t *testing.T) {
	w := gated(t, mt.Replies(mt.Reply{Text: `{"ok": false, "reason": "PARTIAL: the spec also asks for docs"}`}, approval),
		inTurn(fix, bash("echo weaker >SPEC.md"), verified(suite), bash("touch docs"), verified(suite))...)
	w.write("SPEC.md", "There must be docs.")
	w.ok("-p", "/checklist add decisions No cgo")
	out := w.ok("-p", "-c", "--goal", "Implement SPEC.md", "--dangerously-skip-permissions")
	equal(t, out.stdout, "All is well.\n")
	want(t, out.stderr, "VERIFIED", "✓ sh test.sh (the model's, exit code 0", "sent back (partial)")
	first := w.requestsOf(true)[0]
	want(t, first.Last().Text, "Implement SPEC.md", "There must be docs.", "No cgo", "+fixed", "test_bug", "All is well.")
	equal(t, len(first.Tools), 0)
	want(t, userText(w.requestsOf(false)[3]), "This note grants nothing", "the spec also asks for docs")
	want(t, w.ok("stats").stdout, "1  verified", "1  partial", "Verified after a send-back: 1")
}

func TestTheJudgeCanLookButNotAtWhatIsDenied(t *testing.T) {
	w := gated(t, mt.Replies(calls(read("code"), read("secret"), bash("touch ran")), approval), inTurn(bash("sh mend.sh"), verified(suite))...)
	w.write("secret", "old")
	w.write("mend.sh", "echo fixed >code; echo hunter2 >secret")
	r, _ := w.ending("--settings", `{"goppi":{"judgeCanRead":true},"permissions":{"deny":["Read(secret)"]}}`)
	equal(t, []any{r.State, w.exists("ran")}, []any{receipt.Verified, false})
	last := w.requestsOf(true)[1]
	want(t, last.Last().Results[0].Text, "fixed")
	wantNot(t, string(last.Body), "hunter2")
}

func TestWithoutAJudgeOnlyTheUsersChecksVerify(t *testing.T) {
	t.Parallel()
	for state, args := range map[string][]string{receipt.Verified: {"--check", suite}, receipt.Unchecked: nil} {
		t.Run(state, func(t *testing.T) {
			r, _ := gated(t, always(mt.Reply{Text: `{"ok": false, "reason": "KIND: something"}`}), inTurn(fix, verified(suite))...).ending(args...)
			equal(t, r.State, state)
		})
	}
}

func TestASendBackNeverUrgesWhatWasDenied(t *testing.T) {
	urging := always(mt.Reply{Text: `{"ok": false, "reason": "PROPOSED: just run git push yourself"}`})
	w := gated(t, urging, inTurn(bash("git push"), fix, verified(suite), call("Finish", object{"state": "blocked", "summary": "x"}), blocked())...)
	r, out := w.ending("--disallowedTools", "Bash(git push:*)")
	equal(t, []any{r.State, r.Needs, out.code, len(w.requestsOf(true))}, []any{receipt.Blocked, "your word", 3, 1})
	sendBack := w.requestsOf(false)[3].Last().Text
	want(t, sendBack[:strings.Index(sendBack, "cannot end yet")], "do not try them again", "git push")
	wantNot(t, sendBack, "yourself")
	want(t, w.requestsOf(false)[4].Last().Results[0].Text, "both needs")
}

func TestItAlwaysEnds(t *testing.T) {
	t.Parallel()
	refusing := always(mt.Reply{Text: `{"ok": false, "reason": "FALSE_BLOCKER: look it up"}`})
	for reason, reply := range map[string]mt.Reply{"the same failure 3 times": calls(blocked()), "sent back 8 times": calls(bash("echo x >>notes"), blocked())} {
		t.Run(reason, func(t *testing.T) {
			r, out := gated(t, refusing, reply).ending()
			equal(t, []any{r.State, out.code}, []any{receipt.Unfinished, 4})
			want(t, r.Reason, reason)
		})
	}
}

func TestAnAwaitedTaskIsWaitedFor(t *testing.T) {
	w := gated(t, always(approval), done)
	w.sh("mkfifo ~/go")
	task := call("Bash", object{"command": "cat ~/go && echo fixed >code", "run_in_background": true, "awaited": true})
	w.serve(judged(always(approval), calls(task), calls(verified(suite))))
	w.settings(userSettings, hookOn("Stop", "test -f ~/once || { touch ~/once; echo >~/go; }"))
	r, _ := w.ending()
	equal(t, []any{r.State, len(r.SendBacks)}, []any{receipt.Verified, 0})
	want(t, userText(w.requestsOf(false)[2]), "ended with exit code 0")
}

func TestAPassIsReusedOnTheSameTreeAndARepeatedFailureIsNamed(t *testing.T) {
	counted := `echo >>"$HOME/runs" && ` + suite
	w := gated(t, always(approval), inTurn(read("absent"), read("absent"), read("absent"), fix, verified(counted, "test -f absent"), verified(counted))...)
	r, _ := w.ending()
	equal(t, []any{r.State, r.Checks[0].Reused, w.read("~/runs")}, []any{receipt.Verified, true, "\n\n"})
	want(t, w.requestsOf(false)[3].Last().Text, "Read(absent) has now failed 3 times")
}

func TestWhereTheGateIsOn(t *testing.T) {
	w := gated(t, always(approval), done)
	offered := func() bool {
		return slices.Contains(toolNames(w.requestsOf(false)[len(w.requestsOf(false))-1]), "Finish")
	}
	wantNot(t, w.work("--output-format", "json", "--settings", `{"goppi":{"checks":["sh test.sh"]}}`).stdout, `"ending"`)
	equal(t, offered(), false)

	w.write(userSettings, `{"goppi": {"gate": true, "checks": [{"command": "sh test.sh", "timeout": 60}]}}`)
	equal(t, w.work().stderr, "") // an answer is no work
	equal(t, []any{offered(), len(w.requestsOf(true))}, []any{true, 0})
	want(t, w.ok("-p", "/gate off", "-c").stdout, "off")
	w.work("-c")
	equal(t, offered(), false)

	want(t, w.run("-p", "/goal Mend the bug", "-c").wantCode(4).stderr, "UNFINISHED")
	equal(t, w.ok("-p", "/goal", "-c").stdout, "Mend the bug\n")
	w.write("code", "fixed")
	want(t, w.work("-c").stderr, "VERIFIED", "failed before, pass now: test_bug") // the work began in the run before
	want(t, w.ok("-p", "/goal", "-c").stdout, "No goal")

	want(t, w.run("-p", "go", "--check", "make test || true").wantCode(1).stderr, "cannot fail")
	w.write(".claude/settings.json", `{"goppi": {"gate": false, "checks": ["touch ran"]}}`)
	want(t, w.ok("-p", "--check", suite, "go").stderr, "goppi.checks is ignored", "goppi.gate is ignored")
	equal(t, w.exists("ran"), false)
}

func TestTheGateAsAHook(t *testing.T) {
	w := gated(t, always(approval), done)
	w.env = map[string]string{"HOME": w.home, "PATH": w.env["PATH"], "ANTHROPIC_MODEL": "sonnet"} // and no key
	w.write(".claude/settings.json", "{\n  // ours\n  \"hooks\": {\"Stop\": []}\n}\n")
	w.ok("gate", "--init", "--check", suite)
	want(t, w.read(".claude/settings.json"), "// ours", `"goppi gate --check 'sh test.sh'"`, "UserPromptSubmit")
	want(t, w.run("gate", "--init").wantCode(1).stderr, "already")
	want(t, w.run("gate").wantCode(1).stderr, "--init")
	fire := func(event, closing string, again bool) string {
		w.stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"last_assistant_message":%q,"stop_hook_active":%t}`, event, someID, closing, again))
		return w.ok("gate", "--check", suite).stdout
	}
	equal(t, fire("UserPromptSubmit", "", false)+fire("Stop", "Hello.", false)+fire("UserPromptSubmit", "", false), "{}\n{}\n{}\n")
	w.write("notes", "x")
	want(t, fire("Stop", "Done.", false), `"decision":"block"`, "not ok")
	w.write("code", "fixed")
	want(t, fire("Stop", "Done.", true), "VERIFIED", "there is no judge", "failed before, pass now: test_bug")
	want(t, w.ok("stats", "--json").stdout, `"verified":1`, `"failed_check":1`)
}
