//go:build installed && linux

package shell_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"goppi/internal/base/env"
	"goppi/internal/guard/sandbox"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

func TestWritesStayInTheirPlaces(t *testing.T) {
	for _, parent := range []string{"/tmp", "/var/tmp"} {
		c := confineIn(t, parent)
		c.write(c.base+"/extra/keep", "")
		c.change(func(p *sandbox.Profile) {
			p.Writable, p.DenyWrite = []string{c.base + "/extra"}, []string{c.base + "/extra/keep", c.root + "/READ*"}
		})
		c.ok("touch new ../extra/new; echo plain >/tmp/goppi-plain-name; echo temp >$TMPDIR/t; cat ~/.gitconfig")
		c.equal(c.ok("cat /tmp/goppi-plain-name"), "plain")
		c.equal(c.outside("ls new ../extra/new >/dev/null; cat "+c.ok("echo $TMPDIR/t")), "temp")
		c.missing("/tmp/goppi-plain-name")
		c.blocked("touch ~/new", "echo >>README", "rm ../extra/keep")
		c.equal(c.ok("test -w /proc/sys/kernel/core_pattern || echo no; grep CapEff /proc/self/status"), "no\nCapEff:\t0000000000000000")
		c.ok("! unshare --user true")

		text, _ := c.call(t.Context(), c.Bash(), input{"command": "touch ~/new && echo done", "dangerouslyDisableSandbox": true})
		c.equal(text, "done")
	}
}

func TestWhatWouldRunOutsideCannotBeChanged(t *testing.T) {
	c := confine(t)
	c.outside(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m first; git submodule -q add ../lib deps/lib
		git worktree add -q ../other; mkdir -p app/.claude scripts .husky; echo {} >.mcp.json; touch scripts/check shared.gitconfig ~/.bashrc
		ln -s ../../scripts/check .git/hooks/pre-push; git config include.path ../shared.gitconfig; git config core.hooksPath .husky`)
	c.change(func(p *sandbox.Profile) { p.Writable = []string{c.home, c.root + "/.claude/skills"} })
	for _, path := range []string{
		".mcp.json", ".claude/settings.json", ".claude/skills", "app/.claude/settings.json", "~/.bashrc", "~/.gitconfig", "~/.claude/settings.json",
		".git/config", ".git/hooks/pre-commit", ".git/worktrees/other/commondir", ".git/modules/deps/lib/config",
		".git/modules/deps/lib/hooks/pre-commit", ".git/modules/new", "deps/lib/.git", "scripts/check", "shared.gitconfig", ".husky/pre-commit",
	} {
		c.blocked("echo x >>" + path)
	}
	for _, path := range []string{".mcp.json", ".claude", "app", ".git", ".git/hooks", ".git/modules/deps", "deps", "deps/lib", "scripts"} {
		c.blocked("mv " + path + " " + path + "-moved")
	}
	c.ok("touch ~/other app/a && git add app/a && git mv app/a scripts/a && git commit -qm moved && git -C deps/lib commit -q --allow-empty -m inner")
}

func TestAMissingProtectedFileIsMovedAsideAndReported(t *testing.T) {
	c := confine(t)
	c.change(func(p *sandbox.Profile) { p.DenyWrite = []string{c.root + "/out/key"} })
	for _, name := range []string{".mcp.json", ".zshrc", ".git/commondir", ".git/config.worktree", "out/key"} {
		c.contains(c.ok("mkdir -p out; echo x >"+name), "may not create "+c.root+"/"+name, "dangerouslyDisableSandbox")
		c.missing(c.root + "/" + name)
	}
	c.contains(c.ok("echo x >.mcp.json; chmod 500 ."), "was moved to")
	// The command need not have ended.
	c.contains(c.ok("echo x >.mcp.json; while [ -e .mcp.json ]; do :; done"), "was moved to")
	c.equal(c.outside("git status --porcelain"), "")
}

func TestALinkCannotTurnTheCleanUpOnOtherFiles(t *testing.T) {
	c := confine(t)
	c.change(func(p *sandbox.Profile) { p.DenyWrite = []string{c.root + "/out/.gitconfig"} })
	c.contains(c.ok("ln -s ~ out"), "may not create "+c.root+"/out,")
	c.equal(c.outside("git config user.name"), "Test")
}

func TestAProtectedLinkIsPutBack(t *testing.T) {
	c := confine(t)
	c.outside("mkdir config; ln -s config .claude")
	c.blocked("touch .claude/settings.json", "touch config/settings.json")
	c.contains(c.ok("rm .claude; mkdir .claude; touch .claude/settings.json"), "may not create")
	c.equal(c.outside("readlink .claude; ls .claude/"), "config")
}

func TestProtectedFilesCanBeMadeFromOutside(t *testing.T) {
	c := confine(t)
	c.ok("true")
	c.write(c.root+"/.mcp.json", "{}")
	c.blocked("echo x >.mcp.json")
	c.equal(c.ok("cat .mcp.json"), "{}")

	c.ok("tail -f /dev/null >/dev/null 2>&1 &")
	c.call(t.Context(), c.Bash(), input{"command": "echo mine >.zshrc", "dangerouslyDisableSandbox": true})
	c.contains(c.ok("cat .zshrc"), "mine", "was rebuilt")
}

func TestAFileReplacedFromOutsideStaysProtected(t *testing.T) {
	c := confine(t)
	for range 3 {
		c.blocked("echo >>.git/config")
		c.outside("git config a.b 1; git config a.b 2")
	}
}

func TestALinkDoesNotWidenTheSandbox(t *testing.T) {
	c := confine(t)
	c.change(func(p *sandbox.Profile) { p.Writable = []string{c.root + "/build"} })
	c.ok("ln -s ~ build")
	c.blocked("touch build/new")
}

func TestNothingIsLeftInTheProject(t *testing.T) {
	c := confine(t)
	const listing = "find . ! -path './.git/index*' | sort"
	before := c.outside(listing)
	c.equal(c.ok("git status --porcelain --ignored"), "")
	c.equal(c.outside("git status --porcelain --ignored"), "")
	c.Close(context.Background(), shell.Hurried)
	c.Sandbox.Close()
	c.equal(c.outside(listing), before)
	c.equal(c.outside("ls .. | grep goppi- || true"), "")
}

func TestClosingOneSandboxLeavesAnotherProtected(t *testing.T) {
	c := confine(t)
	first := c.Sandbox
	c.ok("true")
	c.Sandbox = c.newSandbox()
	c.ok("true")
	first.Close()
	c.equal(c.outside("ls -d .claude"), ".claude")
}

func TestDeniedPathsCannotBeRead(t *testing.T) {
	c := confine(t)
	for _, path := range []string{c.home + "/.ssh/id", c.home + "/.ssh/public/key", c.home + "/keys/a.pem", c.root + "/a/b/.env", c.root + "/app/[id]/x"} {
		c.write(path, "content")
	}
	c.outside("ln -s ~/.ssh/id link")
	c.change(func(p *sandbox.Profile) {
		p.DenyRead = []string{c.home + "/.ssh/**", c.home + "/*/*.pem", "/**/.env", c.root + "/app/[id]/x", c.home + "/later"}
		p.AllowRead = []string{c.home + "/.ssh/public"}
	})
	c.blocked("cat ~/.ssh/id || ls ~/.ssh", "cat link || chmod 700 ~/.ssh", "cat ~/keys/a.pem", "cat a/b/.env", "cat app/*/x", "mv a/b/.env a/b/free", "mv a moved")
	c.equal(c.ok("cat ~/.ssh/public/key"), "content")

	c.write(c.home+"/later", "content")
	c.blocked("cat ~/later")
	c.write(c.root+"/.env", "content")
	c.Sandbox.Rescan()
	c.blocked("cat .env")
}

func TestAHiddenFileThatGitTracksIsExplained(t *testing.T) {
	c := confine(t)
	c.outside("echo a >.env.example; echo a >a; git add -A; git commit -qm second; echo b >a")
	c.change(func(p *sandbox.Profile) { p.DenyRead = []string{c.root + "/**/.env.*"} })
	c.contains(c.ok("git status --short"), "hides files that git tracks (.env.example)", "allowRead")
	c.blocked("git add -A", "git commit -am all", "git stash", "git diff --stat")
	c.Sandbox.Rescan()
	c.equal(c.ok("git commit -qm one a; echo done"), "done")

	c.change(func(p *sandbox.Profile) { p.AllowRead = []string{c.root + "/.env.example"} })
	c.equal(c.ok("git status --short; echo clean"), "clean")
}

func TestSecretVariablesAreNowhere(t *testing.T) {
	c := confine(t)
	c.setenv(env.Vars{"TOKEN": "hunter2", "PLAIN": "shown"})
	c.write(c.EnvFile, "export LATE=hunter2 HOOKED=shown\n")
	c.Sandbox = c.newSandbox()
	c.ok("tail -f /dev/null >/dev/null 2>&1 &")
	c.change(func(p *sandbox.Profile) { p.SecretVars = []string{"TOKEN", "LATE"} })
	all := c.ok("env; cat /proc/*/environ /proc/*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep -a -e hunter -e shown")
	c.contains(all, "PLAIN=shown", "HOOKED=shown")
	if strings.Contains(all, "hunter2") {
		t.Errorf("the secret is in:\n%s", all)
	}
}

func TestCommittingInALinkedWorktreeOrASubfolder(t *testing.T) {
	for _, dir := range []string{"/linked", "/project/.claude/worktrees/one", "/project/sub"} {
		c := confine(t)
		c.outside("git worktree add -q ../linked; git worktree add -q .claude/worktrees/one; mkdir sub")
		c.Workspace = tool.NewWorkspace(c.base+dir, c.home)
		c.change(func(p *sandbox.Profile) { p.Workspace = []string{c.base + dir} })
		c.equal(c.ok("echo x >new && git add new && git commit -qam second && git show --format= --name-status | cut -c1"), "A")
		c.blocked("git config a.b c", "touch $(git rev-parse --git-common-dir)/hooks/pre-commit")
		c.run("echo changed >" + c.root + "/README")
		c.equal(c.outside("cat README"), "hello")
		if dir != "/project/sub" {
			c.blocked("echo >.git", "echo >$(git rev-parse --git-dir)/commondir")
		}
	}
}

func TestGoAndNpmTestsNeedNoSetUp(t *testing.T) {
	c := confine(t)
	downloads := c.home + "/go/pkg/mod/cache/download/example.com/dep/@v"
	c.write(downloads+"/v1.0.0.mod", "module example.com/dep\n")
	c.write(downloads+"/v1.0.0.info", `{"Version":"v1.0.0"}`)
	c.write(c.base+"/dep/dep.go", "package dep\n\nconst Answer = 42\n")
	c.outside("cd ../dep; git init -q; git add -A; git archive --prefix=example.com/dep@v1.0.0/ -o " + downloads + "/v1.0.0.zip $(git write-tree)")
	c.write(c.root+"/go.mod", "module m\n\ngo 1.21\n\nrequire example.com/dep v1.0.0\n")
	c.write(c.root+"/m_test.go", "package m\nimport (\"testing\"; \"example.com/dep\")\nfunc TestM(t *testing.T) { t.TempDir(); t.Log(dep.Answer) }\n")
	c.write(c.root+"/package.json", `{"scripts":{"test":"node -p 6*7"}}`)
	c.setenv(env.Vars{"GOPROXY": "off", "GOSUMDB": "off", "GOFLAGS": "-mod=mod", "npm_config_update_notifier": "false"})
	c.contains(c.ok("go test -vet=off -v"), "42", "PASS")
	c.contains(c.ok("npm test"), "42")
	c.missing(c.home+"/.cache", c.home+"/.npm", c.home+"/go/pkg/mod/example.com")
}

func TestWithoutBubblewrapNothingRuns(t *testing.T) {
	c := confine(t)
	c.must(sandbox.Available(c.environment()))
	c.setenv(env.Vars{"PATH": c.root})
	c.write(c.root+"/bwrap", "#!/bin/sh\n: >"+c.root+"/ran\n") // as a command could have left it
	c.must(os.Chmod(c.root+"/bwrap", 0o755))
	c.Sandbox = c.newSandbox()
	text, _ := c.run(": >ran")
	c.contains(text, "not run", "install the package bubblewrap")
	c.missing(c.root + "/ran")
}
