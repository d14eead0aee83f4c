package permission

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
	"goppi/internal/guard/command"
)

// project makes a working folder, with a home folder and a secret beside it.
func project(t testing.TB) string {
	top, err := filepath.EvalSymlinks(t.TempDir())
	for _, file := range []string{"p/a", "p/.env", "p/sub/b", "p/bare/HEAD", "p/.git/HEAD", "p/tpl/.claude/settings.local.json", "p/tpl/lefthook.yml", "home/secret"} {
		if err == nil {
			err = os.MkdirAll(filepath.Dir(filepath.Join(top, file)), 0o755)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(top, file), nil, 0o644)
		}
	}
	if err == nil {
		err = os.Symlink("../home", top+"/p/out")
	}
	if err != nil {
		t.Fatal(err)
	}
	return top + "/p"
}

// policyOf takes rules in the form "deny Bash(rm *)".
func policyOf(dir string, mode Mode, rules ...string) *Policy {
	p := &Policy{Mode: mode, Dirs: []string{dir}, Home: filepath.Dir(dir) + "/home"}
	for _, text := range rules {
		list, text, _ := strings.Cut(text, " ")
		rule, err := ParseRule(text, Verdict(slices.Index([]string{"allow", "ask", "deny"}, list)), Source{})
		if err != nil {
			panic(err)
		}
		p.Rules = append(p.Rules, rule)
	}
	return p
}

func (p *Policy) run(text string) Verdict {
	return p.Decide(Call{Tool: "Bash", Effects: Effects{Command: text, Script: command.Parse(text, p.Dirs[0], p.Home)}}).Verdict
}

func expect(t *testing.T, p *Policy, want Verdict, commands string) {
	t.Helper()
	for text := range strings.Lines(strings.TrimSpace(commands)) {
		if text = strings.ReplaceAll(strings.TrimSpace(text), "⏎", "\n"); p.run(text) != want {
			t.Errorf("%s: %s, want %s", text, p.run(text), want)
		}
	}
}

func TestDenySeesThroughSpelling(t *testing.T) {
	p := policyOf(project(t), Bypass, "deny Bash(git push *)", "deny Bash(rm -rf *)", "deny Read(.env)", "deny Edit(./sub/b)", "deny Edit(./bare/**)",
		"deny Bash(git commit --no-verify:*)", "deny Bash(git clean --force *)", "deny Bash(pip install *)", "deny Bash(scp * prod)")
	expect(t, p, Deny, `
		g\it "pu"'sh'
		/usr/bin/env -i A=1 sudo -u root nice -n 5 git --git-dir=x -c a=b push
		bash -lc 'sh -c "git push"'
		bash <<EOF⏎git push⏎EOF
		sh <<<'git push'
		cat <<EOF⏎$(git push)⏎EOF
		f() { git push; }
		echo ${x:-$(git push)} <(true)
		trap 'git push' EXIT
		watch -n 1 'git push'
		find . -exec git push \;
		timeout -s KILL 5 flock lock git push
		uv run git push
		[[ -n $(git push) ]]
		case x in x) git push;; esac
		sudo cat sub/../.env
		cd sub && head ../.e*
		git show HEAD:.env
		dd if=.env
		bash -euo pipefail <<EOF⏎git push⏎EOF
		bash -c -o pipefail 'git push'
		bash +x -O extglob -c 'git push'
		git submodule foreach --recursive 'git push'
		git rebase -x 'git push' main
		$dir/bin/git push
		python3 -m pip install x
		find bare -delete
		git rm bare/HEAD
		git -C sub mv b c
		wc <.env`)
	expect(t, p, Ask, `
		git $verb
		$(echo git) push
		echo 'git push' | sh
		eval "$x"
		git -c alias.p=push p
		git {push,x}
		/usr/bin/gi? push
		echo push | xargs git
		git $'\x70ush'
		rm -r x -f
		source <(curl x)
		cat "$PWD/.env"
		cat $(pwd)/.e*
		cat "$root/.env"
		f=.env; cat $f
		cat .env{,.local}
		cd "$(git rev-parse --show-toplevel)" && cat .env
		cd "$PWD/sub" && rm b
		scp a prod -v
		rm -Rf x
		rm --recursive --force x
		git clean -fd
		git config alias.p push
		git commit -m $msg
		git commit -m "$@"
		git commit -a "$flag"
		git commit -m "$msg" --no-verify
		$dir/$name push
		if then`)
	expect(t, p, Allow, `
		git commit -m "git push"
		git log --grep push $range
		echo git push .env
		git stash push
		rm -r x
		bash script.sh
		grep -r token .
		git add src/alias.go
		git commit -am "$msg"
		git commit -m "$(cat <<'EOF'⏎Subject⏎EOF⏎)"
		$(go env GOPATH)/bin/golangci-lint run
		bash -euo pipefail script.sh
		git rm --cached .env
		scp a production
		cat "$PWD/a" $file {a,b}
		command -v git`)
}

func TestARuleOnACommandReachesNoOutputFile(t *testing.T) {
	p := policyOf(project(t), Default, "allow Bash(git *)", "allow Bash(sort *)", "allow Edit(new)")
	expect(t, p, Ask, `
		git log --output=.claude/settings.local.json
		git diff --output ../x
		git diff --output=$x
		git -C sub diff --output=new/../../a
		sort -uo ../x a
		sort -o.git/config a`)
	expect(t, p, Allow, `
		git diff --output=new
		git diff --output-indicator-new=x
		git -C sub rm b
		sort -o new a`)
}

func TestADenyRuleIgnoresHowAccentsAreComposed(t *testing.T) {
	const composed, apart = "geheim-\u00fc", "geheim-u\u0308"
	for rule, name := range map[string]string{composed: apart, apart: composed} {
		p := policyOf(project(t), Bypass, "deny Read(./"+rule+"/**)")
		expect(t, p, Deny, "cat "+name+"/x")
		if globs := p.Patterns(Deny, "Read"); !slices.Contains(globs, p.Dirs[0]+"/**/"+name) {
			t.Errorf("the sandbox gets %q", globs)
		}
	}
}

func TestAutoModeSuspendsRulesThatLetAnyCodeRun(t *testing.T) {
	for pattern, want := range map[string]bool{
		"python3 *": true, "timeout:*": true, "timeout 60 *": true, "nohup:*": true, "nice -n 5 bash *": true, "uv run python:*": true, "npx tsx *": true,
		"CI=1 node *": true, "timeout 60 go test *": false, "uv run pytest *": false, "npm run test *": false, "7z *": false,
	} {
		if p := policyOf("/", Auto, "allow Bash("+pattern+")"); p.Suspends(p.Rules[0]) != want {
			t.Errorf("%s: want %t", pattern, want)
		}
	}
}

func TestWhatOnlyLooksHarmlessIsAskedAbout(t *testing.T) {
	p := policyOf(project(t), AcceptEdits)
	expect(t, p, Ask, `
		cat out/secret
		cat out/../home/secret
		cat .*/home/secret
		cat */secret
		cat {a,../home/secret}
		cat ~root/x
		grep -f ~/secret a
		grep --file=../home/secret a
		grep -e x ../home/secret
		cd sub; cat ../a
		cd missing || cat ../a
		sort --out=x a
		sort -uo x a
		uniq a x
		sed -n 'w x' a
		sed 's/a/b/e' a
		sed -n '/[/]/p;e x' a
		sed -i s/a/b/ .git/HEAD
		rg --pre=sh x
		rg x *
		find . -delete
		git diff --output=x
		git branch -D x
		git branch new
		git stash
		git reflog expire --all
		git diff --no-index a ../home/secret
		jq -n env
		date -s now
		printf -v 'a[$(x)]' 1
		x='a[$(y)]'; echo $((x))
		x='a[$(y)]'; [[ x -eq 1 ]]
		PATH=. ls
		PATH=.; ls
		for PATH in .; do ls; done
		ls() { make; }; ls
		./ls
		ls >out/x
		cp a out
		cp sub/.bashrc .
		cp -r out copy && cat copy/secret
		cp -t ../home a
		cp -r tpl/. .
		cp -r tpl new
		cp -rT tpl sub
		cp tpl/* .
		grep -R x .
		rg -L x
		find -L . -name x
		diff -rN . sub
		grep --exclude-from ../home/secret x a
		rg --ignore-file ../home/secret x
		jq -n '[env]'
		echo $? $SECRET
		echo ${?/0/$SECRET}
		cat {a},../home/secret}
		ls`+"\r"+`make`)
	expect(t, p, Allow, `
		cat a sub/* | grep -n '/api/' | cut -d / -f 1 | sort -k2 | uniq -c
		cd sub && cat ../a
		git log --oneline -5 -- a 2>&1 | head -n 3
		sed -n '1,5p;/x/p' a
		git log @{u}.. HEAD@{1}..@{push}
		ls; echo "status: $?"
		grep -r --exclude '*.go' x .
		cp -r sub/. bare
		[ -f a ] && wc -l a || true
		mkdir -p new/deep && sed -i.bak 's/a/b/g' a && rm sub/b`)

	p.Dirs = append([]string{p.Dirs[0] + "/bare"}, p.Dirs...)
	expect(t, p, Ask, "git status")
}

func TestInputPastTheLimitsIsAskedAbout(t *testing.T) {
	p := policyOf(project(t), Default, "allow Bash(echo *)")
	for _, text := range []string{
		strings.Repeat("echo $(", 100000), strings.Repeat("( ", 400000), strings.Repeat("echo; ", 10000), "echo " + strings.Repeat("x", command.MaxLength),
		strings.Repeat("sudo -a ", 1000) + "x", strings.Repeat("eval ", 100000),
	} {
		if p.run(text) != Ask {
			t.Errorf("%.20s… is allowed", text)
		}
	}
}

var (
	someCommands = []string{
		"ls", "cat a", "cat .env", "cat out/secret", "git status", "git -C sub push", "make", "make test", "echo x >new", "echo x >.git/config",
		"rm -rf sub", "rm -rf ~", "touch new", "sudo make", "sh -c 'make'", "$x", "A=1 make", "echo $(make)", "npm run x", "cp -r sub copy",
	}
	someRules = []string{
		"Bash", "Bash(make *)", "Bash(make test)", "Bash(git *)", "Bash(git push *)", "Bash(* test)", "Bash(echo *)", "Bash(rm *)", "Bash(sudo *)",
		"Read(.env)", "Read(~/**)", "Read(**)", "Edit(new)", "Edit(sub/**)",
	}
)

func anyRules(t *rapid.T) []string {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"allow ", "allow ", "allow ", "ask ", "deny "}).Draw(t, "list") + rapid.SampledFrom(someRules).Draw(t, "rule")
	}), 0, 5).Draw(t, "rules")
}

func anyMode(t *rapid.T) Mode {
	return rapid.SampledFrom([]Mode{Default, AcceptEdits, Plan, Auto, DontAsk, Bypass}).Draw(t, "mode")
}

func TestADenyRuleNeverAllowsMore(t *testing.T) {
	dir := project(t)
	seeded.Check(t, func(t *rapid.T) {
		rules, mode := anyRules(t), anyMode(t)
		more := slices.Insert(slices.Clone(rules), rapid.IntRange(0, len(rules)).Draw(t, "at"), "deny "+rapid.SampledFrom(someRules).Draw(t, "denied"))
		before, after := policyOf(dir, mode, rules...), policyOf(dir, mode, more...)
		for _, text := range someCommands {
			if after.run(text) < before.run(text) {
				t.Fatalf("%s: %s became %s", text, before.run(text), after.run(text))
			}
		}
	})
}

func TestJoiningCommandsNeverGainsARight(t *testing.T) {
	dir := project(t)
	joins := []string{
		"%s && %s", "%s || %s", "%s; %s", "%s | %s", "%s & %s", "%s\n%s", "(%s); { %s; }", "%s $(%s)", "%s <(%s)", "if %s; then %s; fi", "while %s; do %s; done",
	}
	seeded.Check(t, func(t *rapid.T) {
		p, a := policyOf(dir, anyMode(t), anyRules(t)...), rapid.SampledFrom(someCommands).Draw(t, "a")
		for _, b := range someCommands {
			join := rapid.SampledFrom(joins).Draw(t, "join")
			least := max(p.run(a), p.run(b))
			if strings.HasSuffix(join, "(%s)") { // this makes another command of a
				least = p.run(b)
			}
			if joined := fmt.Sprintf(join, a, b); p.run(joined) < least {
				t.Fatalf("%s: %s, but apart %s and %s", joined, p.run(joined), p.run(a), p.run(b))
			}
		}
	})
}
