// Package judge words the question that the gate asks a small model about an
// ending, and reads the answer. It sends nothing itself.
package judge

import (
	_ "embed"
	"maps"
	"slices"
	"sort"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
)

//go:embed judge.md
var task string

const (
	looking  = "Read and Grep are there to look at the files with; what they show is material too. "
	question = `May the agent end here? End your answer with the JSON object.`
)

// A Case is everything that the judge is shown.
type Case struct {
	Goal      string            // the person's messages, or --goal
	Specs     map[string]string // files that the goal names, by path
	Decisions string            // the checklists, rendered
	Evidence  string            // what goppi's own checks showed, rendered, with touched tests
	Diff      string            // or its outline
	Denied    []string          // calls that were refused for want of permission
	Claim     string            // "verified", "blocked", or "" if the turn just ended
	Closing   string            // the summary or last answer; for blocked also needs and tried
}

// Request returns the question, without tools. Its system prompt is the same for
// every case, so that it is cached, and its one message has at most limit bytes,
// or about a kilobyte if that is more. canLook says that the caller adds Read and Grep.
func (c Case) Request(limit int, canLook bool) model.Request {
	const leastLimit = 1 << 10 // room for the labels and a few words of each part
	limit = max(limit, leastLimit)
	ask := question
	if canLook {
		ask = looking + question
	}
	message := c.fit(limit-len(ask)) + ask
	return model.Request{System: task, Messages: []*model.Message{{Role: model.User, Content: model.Content{model.Text(message)}}}}
}

// An allowance says how much of a case is shown.
type allowance struct {
	specs int // how many specifications
	bulk  int // bytes for the diff, and for each specification
	rest  int // bytes for each other part
}

// fit renders as much of the case as limit bytes hold. It measures the rendered
// text, since quoting can make a part several times longer.
func (c Case) fit(limit int) string {
	const roomPerSpec = 2 << 10 // more of them would leave each too short to be of use
	specs := min(len(c.Specs), 1+limit/roomPerSpec)
	if whole := c.render(allowance{specs, limit, limit}); len(whole) <= limit {
		return whole
	}
	// The diff and the specifications give way first, but not to nothing: a long
	// log must not push the change itself out of sight.
	leastBulk := limit / 8 / (specs + 1)
	step := func(n int) allowance {
		if n <= limit {
			return allowance{specs, min(n, leastBulk), n}
		}
		return allowance{specs, max(n-limit, leastBulk), limit}
	}
	tooLong := sort.Search(2*limit, func(n int) bool { return len(c.render(step(n))) > limit })
	return c.render(step(max(tooLong-1, 0)))
}

// render writes one JSON object a line, so that no text can pose as another part.
func (c Case) render(a allowance) string {
	var b strings.Builder
	line := func(name string, value any) {
		b.WriteString(`{"` + name + `":`)
		// JSON leaves these as they are, and a model may read them as line breaks.
		b.WriteString(strings.NewReplacer("\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`).Replace(string(codec.Encode(value))))
		b.WriteString("}\n")
	}
	part := func(name, s string, limit int) {
		if !text.Blank(s) {
			line(name, ends(s, limit))
		}
	}
	part("goal", c.Goal, a.rest)
	for _, path := range slices.Sorted(maps.Keys(c.Specs))[:a.specs] {
		line("specification", struct {
			Path string `json:"path"`
			Text string `json:"text"`
		}{ends(path, a.rest), ends(c.Specs[path], a.bulk)})
	}
	if left := len(c.Specs) - a.specs; left > 0 {
		line("specifications_left_out", left)
	}
	part("decisions", c.Decisions, a.rest)
	part("diff", c.Diff, a.bulk)
	part("evidence", c.Evidence, a.rest)
	part("denied", strings.Join(c.Denied, "\n"), a.rest)
	part("claim", c.Claim, max(a.rest, len("verified")))
	part("closing", c.Closing, a.rest)
	return b.String()
}

// ends keeps both ends of a text: a goal is amended at its end, and that is also
// where a closing hands the work back.
func ends(s string, limit int) string {
	const gap = " [...] "
	if len(s) <= limit+len(gap) {
		return s
	}
	return text.Head(s, limit/2) + gap + text.Tail(s, limit/2)
}
