package session

import (
	"context"
	"slices"

	"goppi/internal/config/instructions"
	"goppi/internal/guard/hook"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

func (s *Session) loadInstructions() *instructions.Set {
	set := s.guard.Setup().Instructions()
	for _, p := range set.Problems() {
		s.emit(Event{Kind: Notice, Text: p.Path + ": " + p.What})
	}
	return set
}

// touched returns the instructions for the folders that calls have just worked in.
func (t *turn) touched(outcomes []tool.Outcome) (files []instructions.File) {
	loaded := func(path string) (known bool) {
		_ = t.do(func() error {
			known = t.log.instructed[path]
			return nil
		})
		return known || slices.ContainsFunc(files, func(f instructions.File) bool { return f.Path == path })
	}
	for _, o := range outcomes {
		for _, path := range o.Touched {
			files = append(files, t.instructions().Touched(path, loaded)...)
		}
	}
	return files
}

// instruct returns the note, if any, that gives the model some instruction files.
func (t *turn) instruct(ctx context.Context, files []instructions.File) []*journal.Entry {
	if len(files) == 0 {
		return nil
	}
	note := noteEntry(instructions.Render(files))
	for _, f := range files {
		note.Instructions = append(note.Instructions, f.Path)
		t.fire(ctx, hook.InstructionsLoaded, "load_reason", f.Reason, "file_path", f.Path, "memory_type", f.Scope,
			"globs", f.Globs, "trigger_file_path", f.Trigger, "parent_file_path", f.Parent)
	}
	return []*journal.Entry{note}
}
