package testrun

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Instrument returns command so changed that it also reports test by test, where
// that cannot change its exit status. Node needs no change: Read knows its reporters.
func Instrument(command, reportDir string) string {
	file, err := parse(command)
	if err != nil {
		return command
	}
	in := instrumenter{command: command, reportDir: reportDir}
	in.visit(file, true)
	return in.changed + command[in.done:]
}

type instrumenter struct {
	command, reportDir string
	changed            string // what the first done bytes have become
	done, reports      int
	diverted           bool // by "exec >file"
}

func (in *instrumenter) insert(at syntax.Pos, addition string) {
	if offset := int(at.Offset()); offset >= in.done {
		in.changed, in.done = in.changed+in.command[in.done:offset]+addition, offset
	}
}

// visit finds the calls in root. free means that no other program reads their output.
func (in *instrumenter) visit(root syntax.Node, free bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.FuncDecl, *syntax.CoprocClause:
			return false
		case *syntax.Stmt:
			if free && slices.ContainsFunc(n.Redirs, diverts) {
				if call, ok := n.Cmd.(*syntax.CallExpr); ok && slices.Equal(wordsOf(call), []string{"exec"}) {
					in.diverted = true
				}
				in.visit(n, false)
				return false
			}
		case *syntax.BinaryCmd:
			if free && (n.Op == syntax.Pipe || n.Op == syntax.PipeAll) {
				in.visit(n, false)
				return false
			}
		case *syntax.CallExpr:
			in.call(n, free && !in.diverted)
			return false
		}
		return true
	})
}

func diverts(r *syntax.Redirect) bool {
	merges := r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2" && r.Word.Lit() == "1"
	return !merges && r.Op != syntax.RdrIn
}

func (in *instrumenter) call(call *syntax.CallExpr, free bool) {
	words := unwrap(wordsOf(call))
	if len(words) == 0 {
		return
	}
	switch name := path.Base(words[0]); {
	case name == "go":
		if at := jsonPlace(words); free && at > 0 {
			in.insert(call.Args[len(call.Args)-len(words)+at].End(), " -json")
		}
	case among(name, "pytest py.test make gmake just task"), isPython(name) && slices.Contains(words, "pytest"),
		isShell(name), strings.HasSuffix(name, ".sh"), strings.HasPrefix(words[0], "./") && isRunner(words):
		// Pytest takes the variable apart as a shell would, and then expands "$" in the path.
		if !filepath.IsAbs(in.reportDir) || strings.ContainsAny(in.reportDir, "'\"\\$`!\n") || strings.Contains(in.command, "junitxml") || strings.Contains(in.command, "junit-xml") {
			return
		}
		in.reports++
		in.insert(call.Args[0].Pos(), fmt.Sprintf(`PYTEST_ADDOPTS="'--junitxml=%s/pytest-%d.xml' ${PYTEST_ADDOPTS-}" `, in.reportDir, in.reports))
	}
}

// jsonPlace returns the word of a go command after which -json belongs, or 0.
func jsonPlace(words []string) int {
	// -C must be the first flag, before or after "test".
	afterFolder := func(i int) int {
		if i+2 < len(words) && words[i+1] == "-C" {
			return i + 2
		} else if i+1 < len(words) && strings.HasPrefix(words[i+1], "-C=") {
			return i + 1
		}
		return i
	}
	at := afterFolder(0) + 1
	if at >= len(words) || words[at] != "test" {
		return 0
	}
	for _, w := range words {
		if flag, _, _ := strings.Cut(strings.TrimLeft(w, "-"), "="); strings.HasPrefix(w, "-") && among(flag, "json c n list h help fuzz bench") {
			return 0
		}
	}
	return afterFolder(at)
}
