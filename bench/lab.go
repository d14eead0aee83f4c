package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A lab is where programs are run, apart from the caller's files and environment.
type lab struct {
	scratch     string
	peerFolders []string
}

func newLab(peerFolders []string) (*lab, error) {
	l := &lab{}
	for _, folder := range peerFolders {
		if _, err := os.Stat(folder); err != nil {
			return nil, fmt.Errorf("-peers: %w", err)
		}
		absolute, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		l.peerFolders = append(l.peerFolders, absolute)
	}
	var err error
	l.scratch, err = os.MkdirTemp("", "goppi-bench-")
	return l, err
}

// find returns the path of a program in the peers' folders, or "".
func (l *lab) find(program string) string {
	for _, folder := range l.peerFolders {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path
		}
	}
	return ""
}

// command prepares a program to run in home, with an environment made from nothing.
func (l *lab) command(ctx context.Context, home, path string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, path, args...)
	search := strings.Join(append(l.peerFolders, os.Getenv("PATH")), string(os.PathListSeparator))
	command.Dir = home
	command.Env = []string{"HOME=" + home, "USERPROFILE=" + home, "TMPDIR=" + l.scratch, "PATH=" + search, "LANG=C.UTF-8"}
	if bash, err := exec.LookPath("bash"); err == nil {
		command.Env = append(command.Env, "SHELL="+bash)
	}
	// A wrapper passes an interrupt on to the real program, which a kill would orphan.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 2 * time.Second
	return command
}

// A site is the folders of one run.
type site struct{ folder, home, repository string }

func (l *lab) newSite() (site, error) {
	folder, err := os.MkdirTemp(l.scratch, "run-")
	return site{folder, filepath.Join(folder, "home"), filepath.Join(folder, "project")}, err
}

// prepare makes a repository of files, and returns the command that sets an
// agent to work in it with the server at url.
func (l *lab) prepare(ctx context.Context, s site, a agent, files map[string]string, url string) (*exec.Cmd, error) {
	command := l.command(ctx, s.home, a.path, a.args...)
	command.Dir = s.repository
	for _, variable := range a.env {
		command.Env = append(command.Env, withURL(variable, url))
	}
	return command, errors.Join(
		os.Mkdir(s.home, 0o700),
		writeFiles(s.home, a.files, url),
		writeFiles(s.repository, map[string]string{"README.md": "# A small project\n"}, url),
		writeFiles(s.repository, files, url),
		l.commit(ctx, s.home, s.repository),
	)
}

func limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d, fmt.Errorf("still running after %v", d))
}

// title returns a program's name, with its version if it tells one.
func (l *lab) title(ctx context.Context, name, path string) string {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	output, _ := l.command(ctx, l.scratch, path, "--version").Output() // the name alone will do
	return strings.TrimSpace(name + " " + string(regexp.MustCompile(`\d+\.\d+\.\d+`).Find(output)))
}

// commit makes a git repository of the files in folder.
func (l *lab) commit(ctx context.Context, home, folder string) error {
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"add", "."},
		{"-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "maintenance.auto=false", "commit", "--quiet", "--message", "Begin"},
	} {
		command := l.command(ctx, home, "git", args...)
		command.Dir = folder
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("making a repository: %w: %s", err, output)
		}
	}
	return nil
}

// writeFiles writes files under root, with url in place of $URL.
func writeFiles(root string, files map[string]string, url string) error {
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(withURL(content, url)), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func withURL(text, url string) string { return strings.ReplaceAll(text, "$URL", url) }
