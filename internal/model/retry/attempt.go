package retry

import (
	"cmp"
	"context"
	"math/bits"
	"strings"
	"time"
	"unicode"

	"goppi/internal/model"
)

// A hosted model may be silent for minutes while it writes a large file. A
// local one may need far longer to read a long prompt.
const (
	hostedFirstEvent, hostedIdle = 10 * time.Minute, 5 * time.Minute
	localFirstEvent, localIdle   = 30 * time.Minute, 10 * time.Minute
)

// attempt sends a request once, and gives up on a server that falls silent.
func (c *Caller) attempt(ctx context.Context, req *model.Request, l model.Listener) (Answer, error) {
	target := c.Target()
	wait, idle := hostedFirstEvent, hostedIdle
	if target.Provider.Local {
		wait, idle = localFirstEvent, localIdle
	}
	if !req.Unstreamed { // an unstreamed answer is silent until it is whole
		wait = cmp.Or(c.Options.Idle, wait)
	}
	wait, idle = cmp.Or(c.Options.FirstEvent, wait), cmp.Or(c.Options.Idle, idle)

	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(wait, cancel)
	defer silence.Stop()
	l.Progress = func() {
		wait = idle
		silence.Reset(idle)
	}
	message, err := target.Send(watched, req, l)
	switch {
	case err == nil:
		c.answered = true
		err = checkWhole(target, req, message.Usage.Prompt())
		estimateUsage(req, message)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case watched.Err() != nil:
		err = model.Errorf(model.Broken, "the server sent nothing for %s", wait)
	}
	answer := Answer{Message: message}
	if message != nil && target.Info.Price != nil {
		answer.Cost = new(target.Info.Price.Cost(*message.Usage, req.CacheTTL))
	}
	return answer, err
}

// estimateUsage stands in for a server that counts nothing, so that a budget
// still holds.
func estimateUsage(req *model.Request, m *model.Message) {
	if *m.Usage == (model.Usage{}) {
		said := model.Request{Messages: []*model.Message{m}}
		*m.Usage = model.Usage{Input: req.EstimateTokens(), Output: said.EstimateTokens()}
	}
}

// checkWhole notices a server that dropped part of the prompt and answered
// anyway. Servers that state their window refuse instead, Ollama's older
// versions excepted.
func checkWhole(target *model.Target, req *model.Request, counted int) error {
	const smallestWindow, slack = 2048, 8
	window := target.Info.Context
	if window > 0 && target.Provider.Protocol != model.Ollama || counted < smallestWindow-slack {
		return nil
	}
	if window == 0 {
		window = 1 << (bits.Len(uint(counted+slack)) - 1) // windows are powers of two
	}
	// Tokens are rarely fewer than words. A count that lands on the window is
	// suspect much sooner.
	least := words(req) * 9 / 10
	if counted >= window-slack && counted <= window+slack {
		least = max(least, req.EstimateTokens()*4/5)
	}
	if counted >= least {
		return nil
	}
	return model.Errorf(model.Overflow, "the server read only %d tokens of a prompt of about %d, so it has cut the prompt; give it a larger context window",
		counted, req.EstimateTokens())
}

// words counts the runs of letters and digits in the conversation. Tools are
// left out, as servers write them down in ways of their own.
func words(req *model.Request) (count int) {
	conversation := model.Request{System: req.System, Messages: req.Messages}
	conversation.EachText(func(s string) {
		for range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\'' }) {
			count++
		}
	})
	return count
}
