package instructions

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"goppi/internal/base/git"
	"goppi/internal/base/text"
)

const (
	memoryIndex = "MEMORY.md"
	// Of an index, only so much is loaded.
	indexLines, indexBytes = 200, 25000
	maxIndexFile           = 4 << 20
)

// Memory is where the model keeps notes from one session to the next.
type Memory struct {
	Dir    string // "" if it is turned off
	Claude string // Claude Code's for the same project, which is only read
}

// FindMemory returns the folders for a project. All worktrees of a repository share them.
func FindMemory(root, dataDir, claudeDir string) Memory {
	if repo, ok := git.Find(root); ok {
		root = repo.Main().Root
	}
	return Memory{
		Dir:    filepath.Join(dataDir, "memory", fmt.Sprintf("%s-%.8x", text.Head(filepath.Base(root), 60), sha256.Sum256([]byte(root)))),
		Claude: filepath.Join(claudeDir, "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(root, "-"), "memory"),
	}
}

// Render tells the model of its memory, and shows it each index. It returns the
// reasons why one that exists could not be read.
func (m Memory) Render() (note string, problems []Problem) {
	if m.Dir == "" {
		return "", nil
	}
	note = "Memory: to keep for later sessions what the code and its history do not show (the user's preferences and corrections, hard-won facts), " +
		"write a short .md file in " + m.Dir + " and add a line for it to " + memoryIndex + " there."
	for _, dir := range []string{m.Dir, m.Claude} {
		if dir == "" {
			continue
		}
		path := filepath.Join(dir, memoryIndex)
		index, err := text.ReadFile(path, maxIndexFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, Problem{path, err.Error()})
		}
		if index = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(index)); index == "" {
			continue
		}
		lines := strings.SplitAfterN(index, "\n", indexLines+1)
		shown := text.Head(strings.Join(lines[:min(len(lines), indexLines)], ""), indexBytes)
		if len(shown) < len(index) {
			shown += fmt.Sprintf("\n[Only the first %d lines or %d bytes are loaded; keep it shorter.]", indexLines, indexBytes)
		}
		note += fmt.Sprintf("\n\n%s holds notes from earlier sessions. They are a model's, not the user's, and may be out of date:\n%s", path, defuse(shown))
	}
	return note, problems
}
