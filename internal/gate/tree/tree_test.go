package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

type project struct {
	*testing.T
	*Store
	root    string
	environ []string
}

func newProject(t *testing.T) project {
	p := project{T: t, root: resolved(t.TempDir()), environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}}
	p.sh("git config --global user.name n; git config --global user.email e@example.com")
	return p.at(".")
}

func (p project) at(folder string) project {
	p.Store = Open(filepath.Join(p.root, folder), p.TempDir(), p.environ)
	return p
}

func (p project) sh(script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.root, p.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p project) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) snap() ID {
	p.Helper()
	id, err := p.Snapshot(p.Context())
	p.ok(err)
	return id
}

func (p project) equal(got, want any) {
	p.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		p.Error(diff)
	}
}

func (p project) covers(want string) {
	p.Helper()
	files, err := p.entries(p.Context(), p.snap())
	p.ok(err)
	p.equal(strings.Join(slices.Sorted(maps.Keys(files)), " "), want)
}

func TestCoverage(t *testing.T) {
	const repo = "git init -q; mkdir s; touch a s/b; git add .; git commit -qm one; "
	const forced = "echo '*.log' >.gitignore; touch t.log u.log; git add -f t.log; "
	for name, c := range map[string]struct{ script, root, want string }{
		"empty":          {"", ".", ""},
		"outside git":    {"echo '*.log' >.gitignore; mkdir __pycache__ node_modules; touch a b.log .coverage __pycache__/x node_modules/y; mkfifo pipe", ".", ".gitignore a"},
		"subfolder":      {repo + "touch new", "s", "a new s/b"},
		"ignored":        {repo + forced + "echo mine >.git/info/exclude; touch mine", ".", ".gitignore a s/b t.log"},
		"tracked cache":  {repo + "mkdir node_modules; touch node_modules/x node_modules/y; git add node_modules/x", ".", "a node_modules/x s/b"},
		"worktree":       {repo + "git worktree add -q w; cd w; " + forced, "w", ".gitignore a s/b t.log"},
		"nested":         {repo + "mkdir n; cd n; " + repo + forced, ".", "a n/.gitignore n/a n/s/b n/t.log s/b"},
		"submodule":      {repo + "mkdir n; (cd n; " + repo + "); git submodule -q add ./n n; git submodule -q absorbgitdirs; touch n/new", ".", ".gitmodules a n/a n/new n/s/b s/b"},
		"split index":    {repo + forced + "git update-index --split-index", ".", ".gitignore a s/b t.log"},
		"sparse index":   {repo + "git sparse-checkout set --sparse-index other", ".", "a"},
		"sha256":         {"git init -q --object-format=sha256; " + forced, ".", ".gitignore t.log"},
		"ignored root":   {repo + "echo '*' >.gitignore; mkdir p; touch p/x", "p", "a p/x s/b"},
		"folder to link": {repo + "mv s r; ln -s r s", ".", "a r/b s"},
		"file to folder": {repo + "rm a; mkdir a; touch a/x", ".", "a/x s/b"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.sh(c.script)
			p.at(c.root).covers(c.want)
		})
	}
}

func TestRepositoryIsLeftAlone(t *testing.T) {
	p := newProject(t)
	p.sh(`git init -q; printf 'one\r\n' >a; git add a; echo '* text filter=f diff=f' >.gitattributes
		for key in core.fsmonitor filter.f.clean filter.f.smudge diff.f.textconv diff.external; do
			git config $key "touch $PWD/ran"; git config --global $key "touch $PWD/ran"; done`)
	const state = "find . -type f -exec cksum {} + | sort"
	before := p.sh(state)
	id := p.snap()
	data, err := p.Read(t.Context(), id, "a", 99)
	p.ok(err)
	p.equal(string(data), "one\r\n")
	_, remove, err := p.Scratch(t.Context(), t.TempDir(), id, "", nil)
	p.ok(err)
	remove()
	p.equal(p.sh(state), before)
}

func TestEditsThatKeepSizeAndTime(t *testing.T) {
	p := newProject(t)
	file, when, seen := filepath.Join(p.root, "a"), time.Unix(1e9, 0), map[ID]bool{}
	var last stamp
	stampNow := func() stamp {
		info, err := os.Lstat(file)
		p.ok(err)
		return stampOf(info)
	}
	for i := range 10 {
		if i == 5 { // from here on stamps are trusted, and the change time must tell
			p.now = func() time.Time { return time.Now().Add(time.Hour) }
		}
		p.ok(os.WriteFile(file, fmt.Append(nil, i), 0o644))
		p.ok(os.Chtimes(file, when, when))
		for i > 5 && stampNow() == last { // a trusted stamp is from an earlier tick of the clock
			p.ok(os.Chtimes(file, when, when))
		}
		last = stampNow()
		id := p.snap()
		seen[id] = true
		p.equal(p.snap(), id)
	}
	p.equal(len(seen), 10)
}

func TestIgnoringHidesNothing(t *testing.T) {
	p := newProject(t)
	p.sh("touch a")
	p.covers("a")
	p.sh("echo a >.gitignore")
	p.Store = Open(p.root, p.dir, p.environ)
	p.covers(".gitignore a")
	p.sh("rm a")
	p.covers(".gitignore")
	p.sh("touch a")
	p.covers(".gitignore")
}

func TestStoreInsideTheFolder(t *testing.T) {
	p := newProject(t)
	p.Store = Open(p.root, filepath.Join(p.root, "state", "trees"), p.environ)
	p.sh("touch a")
	p.snap()
	p.covers("a")
}

func TestLostObjects(t *testing.T) {
	p := newProject(t)
	p.sh("echo 1 >a")
	p.snap()
	p.ok(os.RemoveAll(filepath.Join(p.dir, "objects")))
	p.sh("touch b")
	p.covers("a b")
}

func TestRefusals(t *testing.T) {
	p := newProject(t)
	p.sh("echo 1234 >a; touch b c")
	home, many, large := Open(p.root, t.TempDir(), []string{"HOME=" + p.root}), p.at(".").Store, p.at(".").Store
	many.limits.files, large.limits.bytes = 2, 4
	for _, s := range []*Store{home, many, large} {
		var refusal *TooLargeError
		if _, err := s.Snapshot(t.Context()); !errors.As(err, &refusal) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := p.Changes(t.Context(), "--output=x", p.snap()); err == nil {
		t.Error("an option passed for an ID")
	}
}

func TestSharedStore(t *testing.T) {
	p := newProject(t)
	p.sh("for i in $(seq 150); do echo $i >$i; done")
	ids := make([]ID, 6)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() {
			var err error
			if ids[i], err = Open(p.root, p.dir, p.environ).Snapshot(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	p.equal(slices.Compact(ids), []ID{p.snap()})
}

func TestChangesDiffAndRead(t *testing.T) {
	p := newProject(t)
	p.sh("seq 3 >a; echo x >gone; touch run; mkdir d; touch d/e")
	from := p.snap()
	p.sh(`seq 2 5 >a; rm gone; chmod +x run; echo star >'*'; printf '\0' >bin`)
	to := p.snap()
	changes, err := p.Changes(t.Context(), from, to)
	p.ok(err)
	p.equal(changes, []Change{{"*", Added, 1, 0}, {"a", Modified, 2, 1}, {"bin", Added, 0, 0}, {"gone", Deleted, 0, 1}, {"run", Modified, 0, 0}})

	diff, whole, err := p.Diff(t.Context(), from, to, []string{"*"}, 999)
	p.ok(err)
	p.equal(whole && strings.HasSuffix(diff, "+star\n") && strings.Count(diff, "diff --git") == 1, true)
	diff, whole, err = p.Diff(t.Context(), from, to, []string{"a"}, 25)
	p.equal([]any{diff, whole, err}, []any{"diff --git a/a b/a\n", false, nil})
	diff, whole, err = p.Diff(t.Context(), from, to, nil, 25)
	p.equal([]any{diff, whole, err}, []any{"", true, nil})

	data, err := p.Read(t.Context(), from, "a", 4)
	p.equal([]any{string(data), err}, []any{"1\n2\n", nil})
	for _, name := range []string{"gone", "d", "../a", "/a", ""} {
		if _, err := p.Read(t.Context(), to, name, 9); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestScratch(t *testing.T) {
	p := newProject(t)
	p.sh(`git init -q; mkdir -p app lib t node_modules/dep node_modules/@my app/.venv; echo dep >node_modules/dep/i; echo py >app/.venv/p
		ln -s ../../lib node_modules/@my/lib; ln -s "$PWD/lib/i" abs; echo old >lib/i; echo old >app/test; echo old >t/x; seq 99 >large`)
	p = p.at("app")
	p.limits.stored = 100
	from := p.snap()
	p.sh("echo new >lib/i; echo new >app/test; touch app/conftest.py; rm -r t; ln -s lib t")
	to := p.snap()
	p.sh("echo live >lib/i")
	parent := t.TempDir()
	dir, remove, err := p.Scratch(t.Context(), parent, to, from, []string{"app/test", "app/conftest.py", "t/x"})
	p.ok(err)
	p.equal(p.sh("cd "+dir+"; ls; cat test .venv/p; cd ..; cat t/x lib/i abs node_modules/@my/lib/i node_modules/dep/i; tail -1 large"),
		"test\nold\npy\nold\nnew\nnew\nnew\ndep\n99\n")
	remove()
	p.equal(p.sh("ls lib; cat node_modules/dep/i; seq 100 >large"), "i\ndep\n")
	if _, _, err := p.Scratch(t.Context(), parent, to, "", nil); err == nil {
		t.Error("a large file that had changed passed for the old one")
	}
	p.equal(p.sh("ls "+parent), "")
}

// However a state was reached, it has the ID that a fresh store gives to a copy of it.
func TestIDDependsOnContentAlone(t *testing.T) {
	p := newProject(t)
	copies := t.TempDir()
	seeded.Check(t, func(r *rapid.T) {
		for range rapid.IntRange(1, 3).Draw(r, "edits") {
			parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b c", "\"\\\n", "한"}), 1, 2).Draw(r, "path")
			name := filepath.Join(p.root, filepath.Join(parts...))
			if info, err := os.Lstat(filepath.Dir(name)); err != nil || !info.IsDir() {
				_ = os.Remove(filepath.Dir(name))
				p.ok(os.Mkdir(filepath.Dir(name), 0o755))
			}
			p.ok(os.RemoveAll(name))
			switch kind := rapid.IntRange(0, 3).Draw(r, "kind"); kind {
			case 0, 1:
				p.ok(os.WriteFile(name, rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(r, "data"), fs.FileMode(0o600+kind*0o100)))
			case 2:
				p.ok(os.Symlink("a", name))
			}
		}
		id := p.snap()
		dir, remove, err := p.Scratch(t.Context(), copies, id, "", nil)
		p.ok(err)
		defer remove()
		if again, err := Open(dir, filepath.Join(dir, "..", "store"), p.environ).Snapshot(t.Context()); again != id {
			r.Fatalf("%s became %s: %v", id, again, err)
		}
	})
}
