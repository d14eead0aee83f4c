//go:build linux || darwin

package search

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestLinksAndPipesNeitherLoopNorBlock(t *testing.T) {
	f := newFixture(t, holdingX("dir/a"))
	f.must(os.Symlink("..", f.ws.Abs("dir/up")))
	f.must(os.Symlink("dir/a", f.ws.Abs("link")))
	f.must(syscall.Mkfifo(f.ws.Abs("pipe"), 0o644))
	f.must(syscall.Mkfifo(f.ws.Abs(".gitignore"), 0o644))
	f.lines(f.grep(input{"pattern": "x"}), "dir/a")
	f.lines(f.grep(input{"pattern": "x", "path": "link"}), "link")
	f.contains(f.grep(input{"pattern": "x", "path": "pipe"}), "not a regular file")
	f.lines(f.glob(input{"pattern": "**/{a,link,up}"}), "dir/a", "link")
}

func TestHiddenFilesAreLeftOutUnderAnyName(t *testing.T) {
	f := newFixture(t, holdingX("dir/open", "dir/secret", "vault/key"))
	f.must(os.Symlink("dir", f.ws.Abs("alias")))
	f.must(os.Symlink("dir/secret", f.ws.Abs("shortcut")))
	f.hidden = func(path string) bool { return path == f.ws.Abs("dir/secret") || path == f.ws.Abs("vault") }
	f.lines(f.grep(input{"pattern": "x"}), "dir/open")
	f.lines(f.grep(input{"pattern": "x", "path": "alias"}), "alias/open")
	f.lines(f.glob(input{"pattern": "*/*"}), "dir/open")
	f.lines(f.glob(input{"pattern": "alias/*"}), "alias/open")
	for _, path := range []string{"dir/secret", "shortcut", "vault"} {
		f.lines(f.grep(input{"pattern": "x", "path": path}), "No matches.")
	}
}

func (f *fixture) git(dir string, args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.ws.Abs(dir), []string{"HOME=" + f.ws.Home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.Output()
	f.must(err)
	return string(out)
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	f := newFixture(t, holdingX(
		"a.log", "b.log", "keep.log", "#c", "!d", "e ", "{f,g}", "f", "n1", "axxb", "한.c", "build",
		"sub/a.log", "sub/own", "sub/build/o", "sub/deep/own", "sub/deep/a/b", "a/a/b", "a/x/y/b", "abc/in", "abc/keep", "excluded",
	))
	f.git(".", "init")
	f.put(tree{".git/info/exclude": "excluded\n", "sub/.gitignore": "/own\n!a.log\n"})
	for _, rules := range []string{
		"", "*.log\n!keep.log", "!keep.log\n*.log", "/*.log", "[!a].log", "[a-b].log", "한*", "n?", "n[[:digit:]]", "[", "a**b",
		"build/", "build", "sub/build", "deep/own", "**/deep/own", "**/a/b", "a/**/b", "a/*/b", "sub/**/", "**",
		"abc/**\n!abc/keep", "abc/\n!abc/keep", "own\n!deep", "*\n!*/\n!*.log", "/*\n!/sub", "!excluded",
		"#c", "\\#c\n\\!d", "e\\ ", "f  ", "{f,g}", "\uFEFFf\r\nn1\r\n", "/\n!\n  \n",
	} {
		f.put(tree{".gitignore": rules})
		for _, dir := range []string{".", "sub"} {
			if dir == "sub" && rules == "**" {
				continue // a folder that is named is searched, even if it is ignored
			}
			want := strings.Split(f.git(".", "ls-files", "-z", "--others", "--exclude-standard", dir), "\x00")
			want = slices.DeleteFunc(want, func(name string) bool { return name == "" || strings.HasSuffix(name, ".gitignore") })
			got := strings.TrimPrefix(f.grep(input{"pattern": "^x$", "path": dir}), "No matches.")
			if got != strings.Join(want, "\n") {
				t.Errorf("with %q in %s:\n got %q\nwant %q", rules, dir, strings.Split(got, "\n"), want)
			}
		}
	}
}

func TestIgnoreRulesEndAtTheRepository(t *testing.T) {
	f := newFixture(t, holdingX("repo/a", "repo/b", "repo/c"))
	f.put(tree{".gitignore": "a\n", "repo/.gitignore": "b\n", "repo/.ignore": "!b\nc\n"})
	f.git("repo", "init")
	f.lines(f.grep(input{"pattern": "x"}), "repo/a", "repo/b")
	f.lines(f.grep(input{"pattern": "x", "path": "repo"}), "repo/a", "repo/b")

	f.git("repo", "commit", "--allow-empty", "-m", "first")
	f.git("repo", "worktree", "add", "../linked")
	f.put(tree{"repo/.git/info/exclude": "d\n", "linked/d": "x", "linked/e": "x"})
	f.lines(f.grep(input{"pattern": "x", "path": "linked"}), "linked/e")
}
