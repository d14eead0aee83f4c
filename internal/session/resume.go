package session

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"goppi/internal/agent/window"
	"goppi/internal/base/atomicfile"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

// What the model is told of calls that a crash left without a result.
const (
	crashedDuring = "goppi stopped while this call was running. It was not run again, and it may have taken effect in full, in part or not at all: check before you repeat it."
	crashedBefore = "Not run: goppi stopped before this call gave a result. It changed nothing."
)

// sessionVariable tells a command which session it belongs to, and tells a
// resumed session which processes are its own.
const sessionVariable = "CLAUDE_CODE_SESSION_ID"

func (c Config) findSource(store journal.Store) (*journal.Summary, error) {
	switch {
	case c.Resume != "":
		return store.Find(c.root(), c.Resume)
	case c.Continue:
		return store.Latest(c.root())
	}
	return nil, nil
}

func (s *Session) reopen(source *journal.Summary) (err error) {
	var damaged []int
	switch {
	case s.config.Unsaved:
		damaged, err = journal.Read(source.Path, s.log.take)
		clear(s.log.processes) // the original may be running them
	case s.config.Fork:
		if damaged, err = journal.Fork(source.Path, s.log.path, s.config.root()); err == nil {
			s.log.journal, _, err = journal.Open(s.log.path, s.log.apply)
		}
	default:
		s.log.id, s.log.path = source.ID, source.Path
		s.log.journal, damaged, err = journal.Open(source.Path, s.log.apply)
	}
	if err == nil && source.ID != s.log.id { // a copy has the person's latest edits too
		err = s.takeLetters(inboxOf(s.config.folders().Data, source.ID), func(string) error { return nil })
	}
	if len(damaged) > 0 {
		numbers := strings.Trim(fmt.Sprint(damaged[:min(len(damaged), 10)]), "[]")
		s.log.notice(fmt.Sprintf("%s is damaged at %d place(s) (line %s); everything else was read", source.Path, len(damaged), numbers))
	}
	return err
}

// recover picks up where the journal stops: in the same folder, with nothing
// left running and every call answered.
func (s *Session) recover() error {
	log := s.log
	if info, err := os.Stat(log.cwd); err == nil && info.IsDir() && s.guard.Inside(log.cwd) && !s.moved() {
		log.workspace.SetCwd(log.cwd)
	}
	var ending sync.WaitGroup
	var ended []*journal.Entry
	for _, p := range log.processes {
		fate := "is no longer running; how it ended is unknown"
		if p.Survives(sessionVariable + "=" + log.id) {
			ending.Go(func() { p.End(shell.Patient) })
			fate = "was still running, and has now been stopped"
			log.notice("stopped a command that was left running: " + p.Command)
		}
		s.news = append(s.news, fmt.Sprintf("A command from before goppi stopped %s: %s", fate, p.Command))
		ended = append(ended, &journal.Entry{Type: journal.TypeEnded, Process: &journal.Process{Family: p.Family}})
	}
	ending.Wait()
	if log.deferred != "" { // its result must come before any note
		return log.record(ended...)
	}
	if err := s.answerOpenCalls(); err != nil {
		return err
	}
	return log.record(append(s.takeNews(), ended...)...)
}

// moved reports whether the session last worked in another project.
func (s *Session) moved() bool {
	return s.log.window.Context != nil && s.log.window.Context.Root != s.config.root()
}

func (s *Session) answerOpenCalls() error {
	var results []*journal.Entry
	for _, call := range s.log.window.Unanswered() {
		why := crashedBefore
		if start := s.log.started[call.ID]; start != nil {
			why = crashedDuring
			for _, path := range start.Writes {
				if !s.config.Fork && !s.config.Unsaved { // else the original may be writing it now
					atomicfile.Sweep(path)
				}
			}
			s.log.notice("a call was interrupted, and was not run again: " + window.Describe(call))
		}
		results = append(results, s.log.resultEntry(tool.Failed(call, why)))
	}
	return s.log.record(results...)
}
