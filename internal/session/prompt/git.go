package prompt

import (
	"context"
	"fmt"
	"strings"
	"time"

	"goppi/internal/base/git"
	"goppi/internal/base/text"
)

const (
	// gitTimeout keeps a huge repository from delaying the first request.
	gitTimeout     = time.Second
	maxStatusLines = 30
)

func gitState(ctx context.Context, p Place) string {
	repo, ok := git.Find(p.Root)
	if !ok {
		return "Not a git repository."
	}
	state := "A git repository, at " + repo.Root + "; run git status for its state."
	if p.AvoidGit {
		return state
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	commits := make(chan string, 1)
	go func() {
		log, _ := git.Run(ctx, p.Root, p.Env, "log", "-5", "--format=%h %s", "--no-show-signature") // a new repository has none
		commits <- log
	}()
	if status, err := git.Run(ctx, p.Root, p.Env, "status", "--short", "--branch", "--ignore-submodules=dirty"); err == nil {
		state = "git status when this was written:\n" + firstLines(status, maxStatusLines)
	}
	if log := <-commits; log != "" {
		state += "Recent commits:\n" + firstLines(log, 5)
	}
	return strings.TrimSpace(state)
}

// firstLines also keeps names and subjects, which anyone may have written, from
// closing the note that they stand in.
func firstLines(s string, limit int) string {
	var out strings.Builder
	count := 0
	for line := range strings.Lines(s) {
		if count++; count <= limit {
			line = text.Printable(text.Head(strings.TrimSuffix(line, "\n"), 160))
			out.WriteString(strings.ReplaceAll(line, "</", `<\/`) + "\n")
		}
	}
	if count > limit {
		fmt.Fprintf(&out, "and %d more\n", count-limit)
	}
	return out.String()
}
