package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"goppi/internal/config/instructions"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

func (s *Session) instructions() *instructions.Set { return (*s.loaded.Load())() }

// forgetInstructions has the files read again when they are next needed.
func (s *Session) forgetInstructions() { s.loaded.Store(new(sync.OnceValue(s.loadInstructions))) }

func (s *Session) findMemory() (m instructions.Memory, err error) {
	setup, folders := s.config.Setup, s.config.folders()
	switch dir := setup.AutoMemoryDir; {
	case setup.AutoMemory != nil && !*setup.AutoMemory, setup.Vars.On("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
		return m, nil
	case dir == "":
		m = instructions.FindMemory(s.config.root(), folders.Data, folders.Claude)
		return instructions.Memory{Dir: permission.Resolve(m.Dir), Claude: permission.Resolve(m.Claude)}, nil
	case !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "~/"):
		return m, fmt.Errorf("autoMemoryDirectory is %q: want an absolute path, or one that starts with ~/", dir)
	default:
		return instructions.Memory{Dir: permission.Resolve(folders.Abs(dir, ""))}, nil
	}
}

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

// announce tells the hooks of instruction files that the model is given.
func (t *turn) announce(ctx context.Context, files []instructions.File, again bool) {
	for _, f := range files {
		if again {
			f.Reason = "compact"
		}
		t.fire(ctx, hook.InstructionsLoaded, "load_reason", f.Reason, "file_path", f.Path, "memory_type", f.Scope,
			"globs", f.Globs, "trigger_file_path", f.Trigger, "parent_file_path", f.Parent)
	}
}

// instruct returns the note, if any, that gives the model some instruction files.
func instruct(files []instructions.File) []*journal.Entry {
	if len(files) == 0 {
		return nil
	}
	note := lastingEntry(instructions.Render(files))
	for _, f := range files {
		note.Instructions = append(note.Instructions, f.Path)
	}
	return []*journal.Entry{note}
}
