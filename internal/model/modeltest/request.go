package modeltest

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
)

// Replies returns a script that plays the replies in order, one a request.
// Past the end it answers with an error that no client should retry.
func Replies(replies ...Reply) Script {
	var played atomic.Int64
	return func(*Request) Reply {
		n := int(played.Add(1))
		if n <= len(replies) {
			return replies[n-1]
		}
		failure := invalid("the script ran out: it has %d replies, and this is request %d", len(replies), n)
		failure.Header = http.Header{"X-Should-Retry": {"false"}}
		return Reply{Error: failure}
	}
}

// Step returns the number of assistant turns in the history.
func (r *Request) Step() int {
	steps := 0
	for i := range r.Turns {
		if r.Turns[i].Role == assistant {
			steps++
		}
	}
	return steps
}

// Last returns the latest turn, which is zero if there is none.
func (r *Request) Last() Turn {
	if len(r.Turns) == 0 {
		return Turn{}
	}
	return r.Turns[len(r.Turns)-1]
}

// Extends returns nil if the system prompt, the tools that are not deferred and
// the history of earlier are an unchanged prefix of r, and otherwise says what
// differs. Cache marks, key order and spacing do not count.
func (r *Request) Extends(earlier *Request) error {
	if r.Protocol != earlier.Protocol {
		return fmt.Errorf("the protocol changed from %s to %s", earlier.Protocol, r.Protocol)
	}
	before, err := reread(earlier)
	if err != nil {
		return err
	}
	after, err := reread(r)
	if err != nil {
		return err
	}
	for i, old := range before {
		if i == len(after) {
			return fmt.Errorf("%s was removed", old.node.path())
		}
		was, is := old.appendCanonical(nil), after[i].appendCanonical(nil)
		if !bytes.Equal(was, is) {
			return fmt.Errorf("%s changed: %s", old.node.path(), contrast(was, is))
		}
	}
	return nil
}

// reread parses a request again: keeping every parsed prompt would multiply the
// memory that a long conversation takes.
func reread(r *Request) ([]part, error) {
	x := &exchange{Request: &Request{Protocol: r.Protocol, Body: r.Body}}
	if failure := x.read(); failure != nil {
		return nil, fmt.Errorf("unreadable request: %s", failure.Message)
	}
	return x.parts, nil
}

// contrast shows two texts around the first place where they differ.
func contrast(was, is []byte) string {
	const context = 60
	at := 0
	for at < len(was) && at < len(is) && was[at] == is[at] {
		at++
	}
	excerpt := func(text []byte) string {
		return strings.ToValidUTF8(string(text[max(0, at-context):min(len(text), at+context)]), " ")
	}
	return fmt.Sprintf("%q became %q", excerpt(was), excerpt(is))
}

// turn returns the turn that content of the given role belongs to.
func (r *Request) turn(role string) *Turn {
	if role != assistant {
		role = user
	}
	if n := len(r.Turns); n == 0 || r.Turns[n-1].Role != role {
		r.Turns = append(r.Turns, Turn{Role: role})
	}
	return &r.Turns[len(r.Turns)-1]
}

// say records text under its role.
func (r *Request) say(role, text string) {
	if role == system && len(r.Turns) == 0 {
		addLine(&r.System, text)
		return
	}
	if turn := r.turn(role); role == system {
		turn.System = append(turn.System, text)
	} else {
		addLine(&turn.Text, text)
	}
}

func addLine(text *string, line string) {
	if *text != "" && line != "" {
		*text += "\n"
	}
	*text += line
}
