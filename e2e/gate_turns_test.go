package e2e

import (
	"testing"

	mt "goppi/internal/model/modeltest"
	"goppi/internal/store/receipt"
)

func TestOneMoreTurnHidesNothing(t *testing.T) {
	t.Parallel()
	down := always(failure(400, "down"))
	for name, c := range map[string]struct {
		judge   mt.Script
		args    []string
		replies []mt.Reply
		want    string
	}{
		"a deleted test":   {down, []string{"--check", suite}, inTurn(bash("rm tests/test_bug"), verified()), "gone: test_bug"},
		"a broken test":    {always(approval), nil, inTurn(fix, breakLib, verified(suite)), "broke: test_base"},
		"the user's check": {always(approval), []string{"--check", suite, "--max-turns", "1"}, inTurn(dabble), "✗ sh test.sh (the user's"},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t, c.judge, c.replies...)
			_, out := w.ending(c.args...)
			out.wantCode(4)
			w.serve(judged(c.judge, calls(verified("test -f code"))))
			want(t, w.run("-p", "go on", "-c", "--dangerously-skip-permissions").wantCode(4).stderr, c.want)
		})
	}
}

func TestAMistypedCheckCanBeDroppedAndTheJudgeIsTold(t *testing.T) {
	w := gated(t, always(approval), inTurn(fix, verified(suite+" && test -f cdoe"), verified(suite))...)
	r, _ := w.ending()
	equal(t, r.State, receipt.Verified)
	want(t, w.requestsOf(true)[0].Last().Text, "cdoe")
}

func TestAnObjectionStandsUntilItIsWithdrawn(t *testing.T) {
	prose := mt.Reply{Text: "No, still partial."}
	r, _ := gated(t, mt.Replies(mt.Reply{Text: `{"ok": false, "reason": "PARTIAL: no docs"}`}, prose, prose), inTurn(fix, verified())...).ending("--check", suite)
	equal(t, r.State, receipt.Unfinished)
}

func TestAChangeWhileTheJudgeThinksIsChecked(t *testing.T) {
	w := gated(t, always(approval), done)
	w.serve(judged(func(*mt.Request) mt.Reply {
		w.write("lib", "wrong")
		return approval
	}, inTurn(fix, verified(suite))...))
	r, _ := w.ending()
	want(t, r.String(), "UNFINISHED", "broke: test_base")
}

func TestTheGateWithStructuredOutput(t *testing.T) {
	t.Parallel()
	for code, replies := range map[int][]mt.Reply{
		0: inTurn(fix, verified(suite), call("StructuredOutput", object{})), 1: inTurn(fix, verified(suite)), 3: inTurn(blocked()),
	} {
		t.Run(replies[len(replies)-1].Calls[0].Input, func(t *testing.T) {
			_, out := gated(t, always(approval), replies...).ending("--json-schema", `{"type":"object"}`)
			out.wantCode(code)
		})
	}
}

func TestTurnsThatChangeNothing(t *testing.T) {
	w := gated(t, always(approval), done)
	r, out := w.ending("--check", "touch ran && "+suite, "--permission-mode", "plan", "--dangerously-skip-permissions=false")
	equal(t, []any{r.State, out.code, w.exists("ran")}, []any{receipt.Unchecked, 0, false})

	w.serve(judged(always(approval), calls(addCard("todo", "Mend it")), mt.Reply{Text: "Shall I go on?"}))
	want(t, w.run("-p", "Mend it", "--settings", `{"goppi":{"gate":true}}`).wantCode(4).stderr, "open_todos")

	w.serve(judged(always(failure(400, "down")), mt.Reply{Text: "Shall I begin?"}))
	r, _ = w.ending()
	want(t, r.String(), "UNFINISHED", "no verdict")
}

func TestABlockedReceiptShowsTouchedTests(t *testing.T) {
	r, _ := gated(t, always(approval), inTurn(bash("rm tests/test_bug"), blocked())...).ending()
	want(t, r.String(), "BLOCKED", "! test", "tests/test_bug")
}

func TestWorkGoesOnAfterItsSnapshotsAreDeleted(t *testing.T) {
	w := gated(t, always(approval), inTurn(dabble, blocked(), fix, verified(suite))...)
	w.ending()
	w.sh("rm -r ~/.local/share/goppi/trees")
	want(t, w.work("-c").stderr, "VERIFIED")
}
