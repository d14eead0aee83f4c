//go:build linux || darwin

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// existing returns a file that holds "old", alone in its folder.
func existing(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	return path
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s holds %.40q, want %.40q", path, got, want)
	}
	if temps, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.tmp")); temps != nil {
		t.Errorf("left behind: %v", temps)
	}
}

func TestNewFileGetsPerm(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("n", 255))
	must(t, Write(path, []byte("new"), 0o600))
	wantContent(t, path, "new")
	if mode := stat(t, path).Mode(); mode != 0o600 {
		t.Errorf("mode = %v", mode)
	}
}

func TestReplacementKeepsMetadata(t *testing.T) {
	path := existing(t)
	if os.Geteuid() == 0 {
		must(t, os.Chown(path, 1234, 5678))
	}
	must(t, os.Chmod(path, 0o751|fs.ModeSetuid))
	hasAttributes := unix.Setxattr(path, "user.origin", []byte("here"), 0) == nil
	before := stat(t, path)

	must(t, Write(path, []byte("new"), 0o600))

	wantContent(t, path, "new")
	after := stat(t, path)
	was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if after.Mode() != before.Mode() || is.Uid != was.Uid || is.Gid != was.Gid {
		t.Errorf("now %v %d:%d, was %v %d:%d", after.Mode(), is.Uid, is.Gid, before.Mode(), was.Uid, was.Gid)
	}
	if os.SameFile(before, after) {
		t.Error("the file was written in place")
	}
	value, err := sized(func(buf []byte) (int, error) { return unix.Getxattr(path, "user.origin", buf) })
	if hasAttributes && string(value) != "here" {
		t.Errorf("attribute = %q, %v", value, err)
	}
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("a/b", 0o755))
	must(t, os.Symlink("a/b", "deep"))
	must(t, os.Symlink("deep/../target", "first")) // a/target, which does not exist yet
	must(t, os.Symlink("first", "second"))
	for _, content := range []string{"dangling", "whole"} {
		must(t, Write("second", []byte(content), 0o644))
		wantContent(t, "a/target", content)
		if stat(t, "first").Mode()&stat(t, "second").Mode()&fs.ModeSymlink == 0 {
			t.Error("a link was replaced")
		}
	}
}

func TestHardLinksStayLinked(t *testing.T) {
	path := existing(t)
	must(t, os.Link(path, path+"2"))
	for _, content := range []string{"longer than it was", "short", ""} {
		must(t, Write(path, []byte(content), 0o644))
		wantContent(t, path+"2", content)
	}
}

func TestFolderThatCannotBeChanged(t *testing.T) {
	path := existing(t)
	must(t, os.Chmod(filepath.Dir(path), 0o555))
	t.Cleanup(func() { must(t, os.Chmod(filepath.Dir(path), 0o755)) })
	must(t, Write(path, []byte("newer"), 0o644))
	wantContent(t, path, "newer")
}

func TestRefusals(t *testing.T) {
	path := existing(t)
	must(t, os.Chmod(path, 0o444))
	must(t, unix.Mkfifo(path+".fifo", 0o644))
	must(t, os.Symlink("file.loop", path+".loop"))
	for name, want := range map[string]string{
		path:               "read-only",
		path + ".fifo":     "not a regular file",
		path + ".loop":     "too many links",
		filepath.Dir(path): "not a regular file",
	} {
		if err := Write(name, []byte("new"), 0o644); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Write(%s) = %v, want %q", name, err, want)
		}
	}
	wantContent(t, path, "old")
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestRunningOutOfSpaceDamagesNothing(t *testing.T) {
	single, linked := existing(t), existing(t)
	must(t, os.Link(linked, linked+"2"))
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()

	for _, path := range []string{single, linked} {
		err := Write(path, make([]byte, 2<<20), 0o644)
		if !errors.Is(err, unix.EFBIG) || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("Write = %v", err)
		}
		wantContent(t, path, "old")
	}
}
