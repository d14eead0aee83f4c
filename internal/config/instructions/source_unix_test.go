//go:build unix

package instructions

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestPipesAndDevicesAreNotOpened(t *testing.T) {
	f := newFixture(t, tree{"home/.claude/CLAUDE.md": "user @/dev/zero @~/pipe"})
	for _, name := range []string{"home/pipe", "home/.claude/rules", "home/repo/.claude", "home/repo/CLAUDE.md"} {
		if err := unix.Mkfifo(f.path(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := f.load()
	wantTexts(t, s.Files(), "user")
	wantProblems(t, s, "zero: skipped: it is not a regular file", "pipe: skipped", "CLAUDE.md: skipped")
}
