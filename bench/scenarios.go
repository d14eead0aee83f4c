package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"goppi/internal/model/modeltest"
)

const (
	echoes       = 30
	reads        = 150
	earlyReads   = 120 // those that only fill the context
	fileBytes    = 2500
	streamDeltas = 20_000
)

// A scenario is the work that the model gives an agent in one run.
type scenario struct {
	name string
	runs int // in a round, unless the agent is slow
	plan func(a agent, repository string) plan
}

// A plan is a scenario made for one agent.
type plan struct {
	files  map[string]string // in the repository
	steps  []step
	answer modeltest.Reply // its text must reach standard output
}

// A step is a tool call, with what its result must hold.
type step struct {
	call modeltest.Call
	want []string
}

func (s step) check(result modeltest.Result) error {
	if result.IsError {
		return fmt.Errorf("%s failed: %s", s.call.Name, ending(result.Text))
	}
	for _, want := range s.want {
		if !strings.Contains(result.Text, want) {
			return fmt.Errorf("the result lacks %q: %s", want, ending(result.Text))
		}
	}
	return nil
}

func done() modeltest.Reply { return modeltest.Reply{Text: "All done."} }

func greeting() scenario {
	return scenario{"greeting", 10, func(agent, string) plan { return plan{answer: done()} }}
}

func echoing() scenario {
	return scenario{"echoing", 2, func(a agent, _ string) plan {
		p := plan{answer: done()}
		for i := range echoes {
			// The quotes keep a result that only repeats the command from passing.
			p.steps = append(p.steps, step{a.shell(fmt.Sprintf("echo 'step' %d.", i)), []string{fmt.Sprintf("step %d.", i)}})
		}
		return p
	}}
}

func reading() scenario {
	return scenario{"reading", 2, func(a agent, repository string) plan {
		p := plan{files: map[string]string{}, answer: done()}
		for i := range reads {
			var lines []string
			for size := 0; size < fileBytes; size += len(lines[0]) + 1 {
				lines = append(lines, fmt.Sprintf("This is line %02d of file %03d, and it is plain text", len(lines), i))
			}
			name := fmt.Sprintf("notes/%03d.txt", i)
			p.files[name] = strings.Join(lines, "\n") + "\n"
			p.steps = append(p.steps, step{a.read(filepath.Join(repository, name)), lines})
		}
		return p
	}}
}

func streaming() scenario {
	return scenario{"streaming", 5, func(a agent, _ string) plan {
		const wordsInLine = 12
		var text strings.Builder
		for i := range streamDeltas {
			separator := ' '
			if i%wordsInLine == wordsInLine-1 {
				separator = '\n'
			}
			fmt.Fprintf(&text, "%05d%c", i, separator)
		}
		answer := modeltest.Reply{Text: text.String(), DeltaSize: text.Len() / streamDeltas}
		answer.Raw = modeltest.Render(a.protocol, a.model, answer)
		return plan{answer: answer}
	}}
}
