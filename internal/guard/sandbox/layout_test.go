//go:build linux || darwin

package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goppi/internal/base/env"
)

// tree makes empty files, and returns the real path of their folder.
func tree(t *testing.T, files ...string) string {
	base := resolve(t.TempDir())
	for _, name := range files {
		path := filepath.Join(base, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return base
}

func layOut(t *testing.T, base string, p Profile) *layout {
	s := site{Profile: p, vars: env.Vars{"HOME": base + "/home"}, cache: base + "/home/cache", temp: base + "/temp"}
	found, err := scan(t.Context(), s, scanLimit)
	if err != nil {
		t.Fatal(err)
	}
	return plan(s, found, nil)
}

func TestWhichRuleWins(t *testing.T) {
	b := tree(t, "home/work/a/.env", "home/work/node_modules/p/.claude/x", "home/work/node_modules/p/.env", "home/notes", "data/locked/open/x")
	l := layOut(t, b, Profile{
		Workspace: []string{b + "/home/work"},
		Writable:  []string{b + "/data", b + "/data/locked/open", b + "/home/work/.claude/skills", b + "/home/notes"},
		DenyWrite: []string{b + "/data/locked/**", b + "/home/cache"},
		DenyRead:  []string{b + "/home", "/**/.env"},
		AllowRead: []string{b + "/home/work"},
	})
	for path, want := range map[string]access{
		"/elsewhere":                          readOnly,
		"/data/new":                           writable,
		"/data/locked/open/x":                 readOnly,
		"/home/notes":                         hidden,
		"/home/cache/x":                       writable,
		"/home/work/a/new":                    writable,
		"/home/work/a/.env":                   hidden,
		"/home/work/.claude/skills/x":         readOnly,
		"/home/work/.git/hooks/pre-commit":    readOnly,
		"/home/work/node_modules/p/.claude/x": writable,
		"/home/work/node_modules/p/.env":      hidden,
	} {
		if got := l.access(b + path); got != want {
			t.Errorf("%s: got access %d, want %d", path, got, want)
		}
	}
}

func TestAGitFileCannotNameAnyFolderAsWritable(t *testing.T) {
	b := tree(t, "work/README", "other/.git/objects/x", "other/.git/worktrees/w/commondir")
	for _, target := range []string{"/other/.git", "/other/.git/worktrees/w"} {
		if err := os.WriteFile(b+"/work/.git", []byte("gitdir: "+b+target), 0o644); err != nil {
			t.Fatal(err)
		}
		if l := layOut(t, b, Profile{Workspace: []string{b + "/work"}}); l.access(b+target+"/index") == writable {
			t.Errorf("%s is writable", target)
		}
	}
}

func TestTheScanIsBounded(t *testing.T) {
	b := tree(t, "work/top.key", "work/a/b/c/deep.key", "keys/one.key", "keys/sub/two.key", "elsewhere/far.key")
	s := site{Profile: Profile{Workspace: []string{b + "/work"}, DenyRead: []string{"/**/*.key", b + "/keys/*.pem"}}}
	for limit, want := range map[int][]string{
		100: {b + "/keys/one.key", b + "/work/a/b/c/deep.key", b + "/work/top.key"},
		2:   {b + "/keys/one.key", b + "/work/top.key"},
	} {
		found, _ := scan(t.Context(), s, limit)
		if diff := cmp.Diff(want, sorted(found.denyRead)); diff != "" || (found.cutShort != "") != (limit == 2) {
			t.Errorf("limit %d: cut short at %q\n%s", limit, found.cutShort, diff)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := scan(ctx, s, 100); err == nil {
		t.Error("an interrupted scan passed for a whole one")
	}
}

func TestTheSeatbeltProfile(t *testing.T) {
	const odd = `/w") (allow default) $ \`
	b := tree(t, odd+"/.git/objects/x", odd+"/sub/secret")
	work := b + odd
	args := seatbeltArgs(layOut(t, b, Profile{Workspace: []string{work}, DenyRead: []string{"/**/secret"}, AllowUnixSockets: []string{b + "/s.sock"}}), 4321)
	profile := args[len(args)-1]
	if strings.Contains(profile, b) || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Fatalf("a path, or a stray bracket, is in the profile:\n%s", profile)
	}
	params := env.Parse(args[:len(args)-2])
	profile = regexp.MustCompile(`\(param "(\w+)"\)`).ReplaceAllStringFunc(profile, func(param string) string {
		return strings.NewReplacer(work, "WORK", b, "").Replace(params[strings.Split(param, `"`)[1]])
	})
	rest := profile
	for _, rule := range []string{
		"(deny default)",
		"(allow file-read* file-write* (subpath /temp/tmp))",
		"(allow file-read* file-write* (subpath WORK))",
		"(deny file-write-create file-write-unlink (literal WORK))",
		"(deny file-write* (subpath WORK/.git/commondir))",
		"(deny file-write* (subpath WORK/.git/hooks))",
		"(deny file-write* (subpath WORK/.mcp.json))",
		"(deny file-read* file-write* (subpath WORK/sub/secret))",
		"(deny file-write-create file-write-unlink (literal WORK/.git))",
		"(deny file-write-create file-write-unlink (literal WORK/sub))",
		`(allow network-outbound (remote ip "localhost:4321"))`,
		"(remote unix-socket (subpath /s.sock))",
	} {
		var ok bool
		if _, rest, ok = strings.Cut(rest, rule); !ok {
			t.Fatalf("%s is missing, or out of order:\n%s", rule, profile)
		}
	}
	local := seatbeltArgs(layOut(t, b, Profile{AllowLocalBinding: true}), 1)
	if strings.Contains(profile, "localhost:*") || !slices.ContainsFunc(local, func(arg string) bool { return strings.Contains(arg, "localhost:*") }) {
		t.Error("want loopback to be open with AllowLocalBinding, and only then")
	}
}

func TestBubblewrapsFailuresComeWithARemedy(t *testing.T) {
	for output, want := range map[string]string{
		"bwrap: setting up uid map: Permission denied":                 "AppArmor",
		"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted": "AppArmor",
		"bwrap: No permissions to create new namespace":                "user.max_user_namespaces",
		"bwrap: Unknown option --disable-userns":                       "0.8 or later",
	} {
		if got := explainBubblewrap(output).Error(); !strings.Contains(got, want) || !strings.Contains(got, output) {
			t.Errorf("got %q, want the output and %q", got, want)
		}
	}
}
