package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

const (
	wayOut = "If the task needs that, run the command again with dangerouslyDisableSandbox, which needs approval."

	replacedNews = "The sandbox was rebuilt, as its rules or protected files changed. What was already running goes on, " +
		"but later commands cannot reach it on localhost or by pid; TaskStop still works."
)

func cutShortNews(dir string) string {
	return fmt.Sprintf("The sandbox searched only the first %d names in %s for files to protect.", scanLimit, dir)
}

func trackedNews(files string) string {
	return "The sandbox hides files that git tracks (" + files + "). Git takes them for changed, so commands on the whole tree, such as " +
		"add -A, commit -a, diff and stash, can fail: name the files that you mean. The user can list one in sandbox.filesystem.allowRead."
}

func restoredNews(path, movedTo string, err error) string {
	switch {
	case err != nil:
		return fmt.Sprintf("Sandboxed commands may not change %s, and the change could not be undone (%v). Tell the user.", path, err)
	case movedTo == "":
		return fmt.Sprintf("Sandboxed commands may not remove the link %s, so it was put back. %s", path, wayOut)
	}
	return fmt.Sprintf("Sandboxed commands may not create %s, so it was moved to %s. %s", path, movedTo, wayOut)
}

// tell keeps a line for the next result. It needs s.mu.
func (s *Sandbox) tell(line string) {
	const most = 5
	if len(s.news) < most && !slices.Contains(s.news, line) {
		s.news = append(s.news, line)
	}
}

// News returns what the sandbox has done that the model has not been told.
// Output is looked at only if the command failed.
func (c *Cell) News(failed bool, output func() string) string {
	s := c.sandbox
	s.mu.Lock()
	lines := s.news
	s.news = nil
	s.mu.Unlock()
	if refused := s.proxy.TakeRefusals(); len(refused) > 0 {
		line := "The sandbox refused to connect to " + strings.Join(refused, ", ") + "."
		if failed { // many programs look for updates, and do as well without
			line += " " + wayOut
		}
		lines = append(lines, line)
	} else if failed && looksConfined(output()) {
		lines = append(lines, "The sandbox may be the cause: it limits writing to the working folders, hides some files, "+
			"and has no network but a proxy for allowed hosts. "+wayOut)
	}
	return strings.Join(lines, "\n")
}

func looksConfined(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{
		"read-only file system", "erofs", "permission denied", "eacces", "operation not permitted", "resource busy", "ebusy",
		"network is unreachable", "enetunreach", "could not resolve", "name resolution", "eai_again", "no such host",
		"docker.sock", "connect to bus", "authentication agent", "gpg failed", "can only add regular files", "unsupported file type",
	}, func(sign string) bool { return strings.Contains(output, sign) })
}
