package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mt "goppi/internal/model/modeltest"
)

func TestResumeReportsTheInterruptedCallAndEndsItsProcesses(t *testing.T) {
	w := replying(t)
	line := w.lifeline()
	w.serve(mt.Replies(
		calls(bash(line.hold()+"env -i sleep 300 &"), call("Bash", object{"command": line.hold() + "sleep 301", "run_in_background": true})),
		calls(bash("echo finished"), bash(line.hold()+"echo once >>ledger; "+line.signal()+"exec env -i sleep 302"), bash("touch ran")),
		done,
	))
	r := w.start("-p", "go", "--dangerously-skip-permissions")
	line.awaitSignal()
	must(t, r.Process.Kill())
	r.wait()

	want(t, w.work("-c").stderr, "was interrupted", "left running")
	line.awaitAllGone()
	results := w.lastRequest().Last().Results
	equal(t, results[0].Text, "finished")
	want(t, results[1].Text, "stopped while this call was running")
	want(t, results[2].Text, "Not run")
	want(t, w.lastRequest().Last().Text, "sleep 300", "sleep 301", "sleep 302")
	equal(t, []any{w.read("ledger"), w.exists("ran")}, []any{"once\n", false})
}

// Each job is killed again and again, at moments that a seeded generator picks,
// and resumed until it is done.
func TestKilledAtRandomMoments(t *testing.T) {
	const killsPerProtocol = 50
	eachProtocol(t, func(t *testing.T, protocol mt.Protocol, model string) {
		w := replying(t)
		random := rand.New(rand.NewPCG(2027, uint64(len(protocol))))
		began := time.Now()
		w.killedJob(model, nil)
		span := time.Since(began) // kills fall anywhere in a run, whatever the machine's speed
		for kills := 0; kills < killsPerProtocol && !t.Failed(); {
			kills += w.killedJob(model, func() time.Duration { return time.Duration(random.Int64N(int64(span))) })
		}
	})
}

// killedJob runs one job to its end, checks it, and returns the number of kills.
func (w *world) killedJob(model string, moment func() time.Duration) (kills int) {
	const steps, maxKills, fileSize = 6, 8, 10000
	w.sh("rm -rf ledger file* .goppi* ~/.local")
	line := w.lifeline()
	var answers atomic.Int32
	w.serve(func(r *mt.Request) mt.Reply {
		if r.Step() >= steps {
			return done
		}
		// Each call has a name of its own, which is also all that it does.
		name := fmt.Sprintf("n%d", answers.Add(1))
		list := []mt.Call{
			read("ledger"), bash("echo " + name + "a >>ledger"), write("file"+name, strings.Repeat("x", fileSize)),
			bash(line.hold() + "sleep 300 >/dev/null 2>&1 19>&- & echo " + name + "b >>ledger"),
		}
		for i, suffix := range []string{"r", "a", "w", "b"} {
			list[i].ID = name + suffix
		}
		return calls(list...)
	})

	var reported []string // the calls whose results goppi printed
	for finished := false; !finished; {
		r := w.start("-p", "go", "--continue", "--model", model, "--dangerously-skip-permissions", "--output-format", "stream-json")
		if moment != nil && kills < maxKills {
			defer time.AfterFunc(moment(), func() { _ = r.Process.Kill() }).Stop()
		}
		out := r.wait()
		wantNot(w.t, out.stderr, "damaged")
		for _, m := range out.messages() {
			if m.Type == "user" {
				reported = append(reported, fmt.Sprint(m.Message.Content[0]["tool_use_id"]))
			}
		}
		if finished = out.code != -1; finished {
			out.wantCode(0)
		} else {
			kills++
		}
	}
	line.awaitAllGone()
	w.wantGrowth()

	results, runs := map[string]string{}, map[string]int{}
	for _, r := range w.results() {
		results[r.CallID] = r.Text
	}
	for name := range strings.FieldsSeq(w.read("ledger")) {
		runs[name]++
	}
	for name := range strings.FieldsSeq(w.sh("ls -A")) {
		wantNot(w.t, name, ".goppi")
		if name, ok := strings.CutPrefix(name, "file"); ok {
			runs[name+"w"]++
			equal(w.t, len(w.read("file"+name)), fileSize)
		}
	}
	for _, id := range reported {
		if results[id] == "" || strings.Contains(results[id], "goppi stopped") {
			w.t.Errorf("the finished call %s was lost: %q", id, results[id])
		}
	}
	for id, times := range runs {
		if times > 1 || results[id] == "" || strings.Contains(results[id], "Not run") {
			w.t.Errorf("%s ran %d times, and its result is %q", id, times, results[id])
		}
	}
	for id, text := range results {
		if !strings.HasSuffix(id, "r") && !strings.Contains(text, "goppi stopped") && runs[id] == 0 {
			w.t.Errorf("%s never ran, and its result is %q", id, text)
		}
	}
	equal(w.t, len(results), 4*steps)
	return kills
}
