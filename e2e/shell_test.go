package e2e

import (
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// commands runs each in an answer of its own, and returns the results' texts.
func (w *world) commands(commands ...string) []string {
	w.t.Helper()
	var replies []mt.Reply
	for _, command := range commands {
		replies = append(replies, calls(bash(command)))
	}
	w.serve(mt.Replies(append(replies, done)...))
	w.work()
	var texts []string
	for _, r := range w.results() {
		texts = append(texts, r.Text)
	}
	return texts
}

// steps is a script in which each reply can depend on the request.
func steps(list ...mt.Script) mt.Script {
	var played atomic.Int32
	return func(r *mt.Request) mt.Reply {
		if n := int(played.Add(1)); n <= len(list) {
			return list[n-1](r)
		}
		return done
	}
}

func always(reply mt.Reply) mt.Script { return func(*mt.Request) mt.Reply { return reply } }

func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return "not found"
}

func TestTheFolderCarriesOver(t *testing.T) {
	w := replying(t)
	w.write("sub/한 글/x", "")
	got := w.commands(
		"cd sub && false", "pwd",
		"cd '한 글'; exit 2", "pwd",
		"trap 'echo bye' EXIT; cd ..; export LOST=1; exec 3>log", "pwd; echo ${LOST-unset}; cat log",
		"cd /", "pwd",
		"cd sub; rm -r ../sub", "pwd",
	)
	equal(t, got[1], w.path("sub"))
	equal(t, got[3], w.path("sub/한 글"))
	equal(t, got[5], w.path("sub")+"\nunset")
	want(t, got[6], "back in "+w.dir)
	equal(t, got[7], w.dir)
	want(t, got[8], "is gone", w.dir)
	equal(t, got[9], w.dir)
}

func TestACommandForAFolderThatIsGoneDoesNotRunElsewhere(t *testing.T) {
	w := replying(t)
	w.write("sub/x", "")
	w.serve(steps(always(calls(bash("cd sub"))), func(*mt.Request) mt.Reply {
		w.sh("rm -r sub")
		return calls(bash("touch ran"))
	}, always(calls(bash("pwd")))))
	w.work()
	want(t, w.results()[1].Text, "is gone", "now in "+w.dir)
	equal(t, w.results()[2].Text, w.dir)
	equal(t, w.exists("ran"), false)
}

func TestNothingWaitsForAPerson(t *testing.T) {
	w := replying(t)
	w.env["EDITOR"], w.env["GIT_EDITOR"], w.env["PAGER"] = "sleep 300", "sleep 300", "sleep 300"
	w.sh("git init -q && git commit -q --allow-empty -m first")
	got := w.commands("cat; read line; echo read $?", "git commit -q --amend --allow-empty && git -p log --format=%s", "echo >/dev/tty")
	equal(t, got[:2], []string{"read 1", "first"})
	want(t, got[2], "Exit code 1")
}

func TestOutput(t *testing.T) {
	w := replying(t)
	huge := strings.Repeat("x'", 200000)
	got := w.commands(
		"true", "echo a; echo b >&2; echo c", `printf 'a\377b'`, "grep x /dev/null", "false && grep x /dev/null", "kill -9 $$",
		"cat >big <<'EOF'\n"+huge+"\nEOF", "if then", "echo a # comment",
	)
	equal(t, got[:3], []string{"(no output)", "a\nb\nc", "a\uFFFDb"})
	want(t, got[3], "no match")
	equal(t, got[4:6], []string{"Exit code 1", "Exit code 137"})
	equal(t, w.read("big") == huge+"\n", true)
	want(t, got[7], "Exit code", "syntax error")
	equal(t, got[8], "a")
}

func TestLongOutputGoesToAFileThatCanBeRead(t *testing.T) {
	w := newWorld(t, steps(
		always(calls(bash("echo first; for i in $(seq 20000); do printf '😀%s' $i; done; echo; echo middle; seq 9000; echo last"))),
		func(r *mt.Request) mt.Reply {
			return calls(call("Grep", object{"pattern": "^middle", "output_mode": "content", "path": find(`output in (\S+)\]`, r.Last().Results[0].Text)}))
		},
	))
	w.ok("-p", "go", "--allowedTools", "Bash")
	shown := w.results()[0].Text
	want(t, shown, "first", "last", "left out")
	wantNot(t, shown, "middle", "\uFFFD")
	want(t, w.results()[1].Text, "3:middle")
}

func TestAProcessLeftInTheBackgroundLivesUntilTheSessionEnds(t *testing.T) {
	w := replying(t)
	line := w.lifeline()
	got := w.commands(line.hold()+"sleep 300 & echo $! >pid; set -m; sleep 300 >/dev/null 2>&1 & echo started", "kill -0 $(cat pid) && echo alive",
		line.hold()+"set -m; sleep 300 >/dev/null 2>&1 19>&- & echo in a group of its own")
	equal(t, got[:2], []string{"started", "alive"})
	line.awaitAllGone()
}

func TestATimedOutCommandMovesToTheBackgroundAndCanBeStopped(t *testing.T) {
	w := replying(t)
	line := w.lifeline()
	w.serve(steps(
		always(calls(call("Bash", object{"command": line.hold() + "echo early; " + line.signal() + "sleep 300 | cat", "timeout": 50}), bash("touch ran"))),
		func(r *mt.Request) mt.Reply {
			line.awaitSignal()
			text := r.Last().Results[0].Text
			return calls(read(find(`goes to (\S+)\.`, text)), call("TaskStop", object{"task_id": find(`task (\w+)`, text)}))
		},
		func(*mt.Request) mt.Reply {
			line.awaitAllGone()
			return done
		},
	))
	w.work()
	for i, part := range []string{"Still running", "Not run", "early", "Stopped task"} {
		want(t, w.results()[i].Text, part)
	}
}

// untilTold keeps the model busy until goppi has told it something.
func untilTold(first mt.Call, news string) mt.Script {
	var requests atomic.Int32 // steps in a request do not count those that were folded
	return func(r *mt.Request) mt.Reply {
		switch {
		case r.Step() == 0:
			return calls(first)
		case strings.Contains(userText(r), news) || requests.Add(1) > 2000:
			return done
		}
		return calls(bash("true"))
	}
}

func TestTheModelIsToldWhenATaskEnds(t *testing.T) {
	w := newWorld(t, untilTold(call("Bash", object{"command": "echo built; exit 4", "run_in_background": true, "description": "Build"}), "Background task"))
	out := w.work("--output-format", "stream-json")
	news := w.lastRequest().Last().Text
	want(t, news, "(Build) ended with exit code 4")
	equal(t, w.read(find(`output is in (\S+)`, news)), "built\n")
	want(t, out.stdout, `"task_started"`, `"status":"failed"`)
}

func TestEndlessOutputIsStopped(t *testing.T) {
	w := newWorld(t, untilTold(call("Bash", object{"command": "yes", "run_in_background": true}), "Background task"))
	w.env["GOPPI_MAX_COMMAND_OUTPUT_MB"] = "1"
	w.work()
	news := w.lastRequest().Last().Text
	want(t, news, "printed more than 1 MB")
	equal(t, len(w.read(find(`output is in (\S+)`, news))), 1<<20)
	want(t, w.commands("yes")[0], "printed more than 1 MB")
}

func TestTheUsersAliasesWorkAndTheKeyIsHidden(t *testing.T) {
	w := replying(t)
	w.env["COPY"], w.env["APP_KEY"] = "Bearer "+testKey, "for the app"
	w.write("~/bin/mine", "#!/bin/sh\necho mine\n")
	w.sh("chmod +x ~/bin/mine")
	w.write("~/.bashrc", `case $- in *i*) ;; *) return;; esac
echo Welcome; echo once >>~/loaded
export ANTHROPIC_API_KEY=`+testKey+` PATH=~/bin:$PATH
alias hi='echo hello' rm='rm -i'
_say() { echo "$1"; }
twice() { _say "$1$1"; }
`)
	got := w.commands("hi; twice a; mine; touch f; rm f", "env")
	equal(t, got[0], "hello\naa\nmine")
	equal(t, w.exists("f"), false)
	equal(t, w.read("~/loaded"), "once\n")
	want(t, got[1], "APP_KEY=for the app", "CLAUDECODE=1")
	wantNot(t, got[1], testKey)
}
