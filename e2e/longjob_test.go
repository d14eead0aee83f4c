package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	mt "goppi/internal/model/modeltest"
)

// A longJob is a model that works through numbered steps, and the person beside it.
type longJob struct {
	w      *world
	random *rand.Rand

	mu               sync.Mutex
	current          *running
	step, turnEndsAt int
	decided          []string // by either
	unconfirmed      string   // the model's latest decision, until it has seen the result
	last             *mt.Request
	breaks           int // requests that did not extend the one before
}

const jobSteps, jobDecisions, jobMessages = 2000, 50, 20

func (j *longJob) answer(r *mt.Request) mt.Reply {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.last != nil && r.Extends(j.last) != nil {
		j.breaks++
	}
	j.last = r
	for _, result := range r.Last().Results {
		if strings.HasPrefix(result.Text, "Done; added") && strings.HasPrefix(result.CallID, "decide") {
			j.unconfirmed = ""
		}
	}
	if j.random.IntN(60) == 0 {
		victim := j.current
		time.AfterFunc(time.Duration(j.random.IntN(8000))*time.Microsecond, func() { _ = victim.Process.Kill() })
	}
	if isAside(r) {
		return mt.Reply{} // a model that hands nothing over
	}
	if j.step >= j.turnEndsAt && j.unconfirmed == "" {
		return done
	}
	j.step++
	reply := calls(read(fmt.Sprint("file", j.random.IntN(40))))
	reply.Text = fmt.Sprintf("Step %d. %s", j.step, strings.Repeat("I wonder. ", j.random.IntN(30)))
	if j.step%25 == 0 {
		reply.Calls = append(reply.Calls, write(fmt.Sprint("out", j.step), "x"), bash("seq 300"))
	}
	if every := jobSteps / jobDecisions; j.step%every == every/2 {
		j.decide(fmt.Sprintf("Decision %d stands.", j.step))
	}
	if j.unconfirmed != "" {
		decision := addCard("decisions", j.unconfirmed)
		decision.ID = fmt.Sprint("decide", j.step)
		reply.Calls = append(reply.Calls, decision)
	}
	return reply
}

// decide has the model and the person take turns, the person from another terminal.
func (j *longJob) decide(title string) {
	if j.decided = append(j.decided, title); len(j.decided)%2 == 0 {
		j.unconfirmed = title
	} else if out, err := j.w.command(binary, "checklist", "add", "decisions", title).CombinedOutput(); err != nil {
		j.w.t.Errorf("goppi checklist: %v: %s", err, out)
	}
}

// finishTurn sends a message, and resumes after each kill until the turn has ended.
func (j *longJob) finishTurn(message string, endsAt int) (kills int) {
	for prompt := message; ; kills++ {
		j.mu.Lock()
		j.turnEndsAt, j.current = endsAt, j.w.start("-p", prompt, "--continue", "--dangerously-skip-permissions")
		j.mu.Unlock()
		if out := j.current.wait(); out.code != -1 {
			out.wantCode(0)
			return kills
		}
		if strings.Contains(j.w.read(j.w.journal()), message) {
			prompt = "go on"
		}
	}
}

func TestALongJobForgetsNothingThatWasDecided(t *testing.T) {
	w := replying(t)
	job := &longJob{w: w, random: rand.New(rand.NewPCG(2027, 4))}
	w.serve(job.answer, mt.Window(32768), mt.KeepLast(1))
	w.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "32768"
	w.write("CLAUDE.md", "Always use tabs.")
	for i := range 40 {
		w.write(fmt.Sprint("file", i), strings.Repeat(fmt.Sprintf("line of file %d\n", i), 5+i*4))
	}
	var messages []string
	kills := 0
	for i := range jobMessages {
		messages = append(messages, fmt.Sprintf("Message %d: mind the %s.", i, strings.Repeat("small print, ", 10)))
		kills += job.finishTurn(messages[i], (i+1)*jobSteps/jobMessages)
	}

	job.mu.Lock()
	defer job.mu.Unlock()
	want(t, userText(job.last), messages...)
	want(t, userText(job.last), "Always use tabs.")
	want(t, string(job.last.Body), job.decided...)
	journal := w.read(w.journal())
	trims, resets := strings.Count(journal, `{"type":"cut"`), strings.Count(journal, `"subtype":"compact_boundary"`)
	t.Logf("%d steps, %d kills, %d trims, %d resets", job.step, kills, trims, resets)
	if len(job.decided) != jobDecisions || kills < 10 || trims == 0 || resets == 0 || job.breaks > trims+resets {
		t.Errorf("%d decisions, %d kills, %d trims and %d resets; %d requests did not extend the one before", len(job.decided), kills, trims, resets, job.breaks)
	}
}
