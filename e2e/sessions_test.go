package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

const someID = "11111111-2222-4333-8444-555555555555"

func TestResumeExtendsTheSameRequests(t *testing.T) {
	eachProtocol(t, func(t *testing.T, _ mt.Protocol, model string) {
		w := replying(t, calls(read("sub/a"), bash("cd sub")), done, calls(write("a", "new")), done)
		w.write("sub/a", "old")
		w.work("--model", model, "--session-id", someID, "--append-system-prompt", "Be brief.")
		result := w.work("--resume", someID, "--output-format", "json").result()
		equal(t, result.SessionID, someID)
		equal(t, w.read("sub/a"), "new") // the folder, and what had been read, came back
		want(t, w.lastRequest().System, "Be brief.")
		w.wantGrowth()
	})
}

func TestAnUpgradeKeepsTheStoredPromptAndNewsIsAppended(t *testing.T) {
	w := replying(t, done, done)
	w.ok("-p", "first")
	stored := strings.NewReplacer("You are goppi", "You were goppi", "Run a command", "Ran a command", `"timestamp":"20`, `"timestamp":"19`)
	w.write(w.journal(), stored.Replace(w.read(w.journal())))
	w.ok("-p", "second", "-c")
	want(t, string(w.lastRequest().Body), "You were goppi", "Ran a command")
	want(t, w.lastRequest().Last().Text, "Date: ", "second")
}

func TestChangingThePromptOrToolsIsACut(t *testing.T) {
	thoughtful := mt.Reply{Thinking: "Hmm.", Text: "done"}
	w := newWorld(t, always(thoughtful))
	w.ok("-p", "one")
	w.ok("-p", "two", "-c", "--system-prompt", "Other.")
	equal(t, w.lastRequest().System, "Other.")
	w.ok("-p", "three", "-c", "--disallowedTools", "Bash")
	wantNot(t, strings.Join(toolNames(w.lastRequest()), " "), "Bash")
	w.ok("-p", "four", "-c", "--disallowedTools", "Bash")
	equal(t, w.lastRequest().Turns[5].Thinking, []string{"Hmm."})
	equal(t, strings.Count(w.read(w.journal()), `"type":"cut"`), 2)
}

func TestFindingSessions(t *testing.T) {
	w := newWorld(t, always(done))
	first := w.ok("-p", "about cats", "--name", "고양이", "--output-format", "json").result().SessionID
	w.ok("-p", "about dogs", "--session-id", someID)
	w.ok("-p", "unsaved", "--no-session-persistence")
	said := func(args ...string) string {
		w.ok(append([]string{"-p", "go"}, args...)...)
		return userText(w.lastRequest())
	}
	want(t, said("--continue"), "about dogs")
	want(t, said("--resume", "고양이"), "about cats")
	want(t, said("-c", "--name", "renamed"), "about cats")
	w.ok("-p", strings.Repeat("long ", 20000), "-r", first[:8])
	want(t, w.ok("sessions").stdout, first, "renamed", "about cats", someID, "about dogs")
	var listed []struct{ ID, Name, Project string }
	must(t, json.Unmarshal([]byte(w.ok("sessions", "--json").stdout), &listed))
	equal(t, listed, []struct{ ID, Name, Project string }{{first, "renamed", w.dir}, {someID, "", w.dir}})

	want(t, w.run("-p", "go", "--resume", "nothing").wantCode(1).stderr, `no session has the id or name "nothing"`)
	want(t, w.run("-p", "go", "--session-id", someID).wantCode(1).stderr, "exists already")
	want(t, w.run("-p", "go", "--session-id", "../x").wantCode(1).stderr, "not a UUID")

	project := w.dir
	w.dir = w.home
	equal(t, w.ok("sessions", "--json").stdout, "[]\n")
	want(t, w.ok("sessions", "--all").stdout, first, project)
	want(t, said("--resume", someID), "about dogs")
	want(t, w.lastRequest().Last().Text, "Folder: "+w.home)
}

func TestProjectsAreToldApartByTheirRealPath(t *testing.T) {
	w := newWorld(t, always(done))
	w.sh("mkdir -p 가나 다라 caf\u00e9 cafe\u0301; ln -s 가나 link")
	top := w.dir
	earlier := func(folder string) int {
		w.dir = filepath.Join(top, folder)
		w.ok("-p", "go", "-c")
		return w.lastRequest().Step()
	}
	equal(t, []int{earlier("가나"), earlier("다라"), earlier("link"), earlier("caf\u00e9"), earlier("cafe\u0301")}, []int{0, 0, 1, 0, 1})
}

func TestASessionInUseIsLockedAndCanBeForked(t *testing.T) {
	w := replying(t)
	line := w.lifeline()
	w.serve(mt.Replies(calls(bash("seq 50000"), bash(line.hold()+"echo $$ >pid; "+line.signal()+"sleep 300")), done))
	holder := w.start("-p", "first", "--dangerously-skip-permissions", "--name", "held")
	line.awaitSignal()
	original := w.journal()
	want(t, w.run("-p", "second", "-c").wantCode(1).stderr, "open in another goppi", "--fork-session")

	w.ok("-p", "second", "--resume", "held", "--fork-session", "--session-id", someID)
	want(t, userText(w.lastRequest()), "first", "second")
	w.serve(mt.Replies(calls(read(find(`output in (\S+)\]`, w.results()[0].Text))), done))
	w.ok("-p", "third", "--resume", someID)
	want(t, w.results()[2].Text, "1\t1") // the original's saved output is the fork's too
	wantNot(t, w.read(original), `"text":"second"`, "third", "goppi stopped")
	w.sh("kill -0 $(cat pid)") // and its commands are not
	must(t, holder.Process.Signal(os.Interrupt))
	holder.wait()
}

func TestADamagedJournalLosesOnlyTheDamage(t *testing.T) {
	replaceLine := func(holding, with string) func(string) string {
		return func(journal string) string {
			lines := strings.Split(journal, "\n")
			for i, line := range lines {
				if strings.Contains(line, holding) && !strings.Contains(line, `"process"`) {
					lines[i] = with
					break
				}
			}
			return strings.Join(lines, "\n")
		}
	}
	for name, c := range map[string]struct {
		damage func(string) string
		told   bool
	}{
		"torn tail":    {func(j string) string { return j + `{"type":"user","mess` }, false},
		"no newline":   {func(j string) string { return strings.TrimSuffix(j, "\n") }, false},
		"CRLF and BOM": {func(j string) string { return "\uFEFF" + strings.ReplaceAll(j, "\n", "\r\n") }, false},
		"unknown line": {func(j string) string { return j + `{"type":"future","message":7}` + "\n" }, false},
		"NUL run":      {func(j string) string { return strings.Replace(j, "\n", "\n"+strings.Repeat("\x00", 1<<20), 3) }, true},
		"bad bytes":    {func(j string) string { return strings.Replace(j, `"text":"one"`, "\"text\":\"o\xff\\ud83d\"", 1) }, false},
		"lost header":  {replaceLine(`"type":"session"`, "junk"), true},
		"lost context": {replaceLine(`"type":"context"`, "junk"), true},
		"lost call":    {replaceLine("echo one", "junk"), true},
		"lost result":  {replaceLine(`"text":"one"`, `{"type":"user"}`), true},
	} {
		t.Run(name, func(t *testing.T) {
			w := replying(t, calls(bash("echo one")), calls(bash("echo two")), mt.Reply{Text: "first end"}, mt.Reply{Text: "second end"}, done)
			w.refusalsExpected = true // thinking that was signed with a lost line
			w.work()
			w.write(w.journal(), c.damage(w.read(w.journal())))
			equal(t, strings.Contains(w.work("-c").stderr, "is damaged"), c.told)
			refusals := len(w.server.Refusals())
			w.work("-c")
			want(t, string(w.lastRequest().Body), "echo two", `"two"`, "first end", "second end")
			equal(t, len(w.server.Refusals()), refusals)
		})
	}
}

func TestANewerJournalIsRefusedUntouched(t *testing.T) {
	w := replying(t, done)
	w.work()
	newer := strings.Replace(w.read(w.journal()), `"format":1`, `"format":99`, 1) + "{torn"
	w.write(w.journal(), newer)
	want(t, w.run("-p", "go", "-c").wantCode(1).stderr, "newer goppi")
	equal(t, w.read(w.journal()), newer)
}

func TestTheJournalIsPrivateAndHasTheTranscriptShape(t *testing.T) {
	w := replying(t, calls(bash("seq 50000")), done)
	w.sh("git init -q -b trunk")
	w.work("--session-id", someID)
	must(t, filepath.WalkDir(w.path("~/.local/share/goppi"), func(path string, d fs.DirEntry, _ error) error {
		info, err := d.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
	equal(t, w.exists("~/.claude"), false)
	wantNot(t, w.read(w.journal()), testKey)

	var parent *string
	var types []string
	for line := range strings.Lines(w.read(w.journal())) {
		var e struct {
			Type, UUID, SessionID, Cwd, GitBranch string
			ParentUUID                            *string
			Message                               *struct{ Role string }
		}
		must(t, json.Unmarshal([]byte(line), &e))
		if e.Message != nil {
			equal(t, []any{e.ParentUUID, e.SessionID, e.Cwd, e.GitBranch, e.Message.Role}, []any{parent, someID, w.dir, "trunk", e.Type})
			parent, types = &e.UUID, append(types, e.Type)
		}
	}
	equal(t, types, []string{"user", "user", "assistant", "user", "assistant"})
}

// A limit on file size fails writes part of the way through, as a full disk does.
func TestAFullDiskDamagesNothing(t *testing.T) {
	big := strings.Repeat("0123456789\n", 20000)
	w := replying(t, calls(edit("big", "start", "changed")), mt.Reply{Text: big, Calls: []mt.Call{bash("touch ran")}}, done)
	w.write("big", "start\n"+big)
	out := w.launch(w.command("bash", "-c", `ulimit -f 100; exec "$0" -p go --dangerously-skip-permissions`, binary)).wait().wantCode(1)
	want(t, out.stdout, "cannot save the session", "file too large")
	equal(t, w.results()[0].IsError, true)
	equal(t, w.read("big") == "start\n"+big, true)
	equal(t, w.sh("ls -A"), "big\n")

	equal(t, strings.HasSuffix(w.read(w.journal()), "}\n"), true)
	equal(t, w.work("-c").stderr, "")
	w.wantGrowth()
}
