package testrun

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// inert programs fail, if at all, for reasons that say nothing about the work.
	inert = "echo printf true : pwd sleep date whoami id uname hostname env printenv yes seq clear sync " +
		"cd pushd popd unset shift umask ulimit alias shopt mkdir touch rm tee"
	// viewers can tell that a file is missing, but after other work they only show its output.
	viewers = "cat ls tail head wc sort uniq cut tr sed less more column nl tac ts"
	// lenient flags make a tool pass whatever it finds.
	lenient = "--passWithNoTests --pass-with-no-tests --exit-zero --issues-exit-code=0 --ignore-errors --if-present " +
		"--suppress-tests-failed-exit-code --suppress-no-test-exit-code -Dmaven.test.failure.ignore=true -DskipTests"
)

var exitsWell = pattern(`(^|[;&\n])\s*exit +0\s*;?\s*$`)

func (sh *shell) call(call *syntax.CallExpr) verdict {
	words := wordsOf(call)
	if len(words) == 0 {
		return sh.substitutions(call) // an assignment has the status of its last one
	}
	if body := sh.functions[words[0]]; body != nil {
		return sh.stmt(body)
	}
	v := sh.program(unwrap(words))
	if !v.fails && !v.quits {
		if inner := sh.substitutions(call); inner.fails {
			v.why = sh.lose(inner, "the status of a command in $(...) is lost").why
		}
	}
	if words[0] == "exec" && len(words) > 1 {
		v.ends, v.quits = true, v.fails
	}
	return v
}

func (sh *shell) substitutions(call *syntax.CallExpr) (v verdict) {
	syntax.Walk(call, func(node syntax.Node) bool {
		inner, ok := node.(*syntax.CmdSubst)
		if ok {
			v = sh.subshell(func(sub *shell) verdict { sub.errexit = false; return sub.list(inner.Stmts) })
		}
		return !ok
	})
	return v
}

func (sh *shell) program(words []string) verdict {
	name, args := path.Base(words[0]), words[1:]
	if script, options, ok := inline(words); ok && !strings.HasPrefix(script, "$"+unknown) {
		child := shell{findings: sh.findings, functions: map[string]*syntax.Stmt{}}
		child.set(options)
		return child.script(strings.ReplaceAll(script, unknown, "x"))
	}
	switch name {
	case "exit", "return":
		v := verdict{fails: true, always: !strings.Contains(strings.Join(args, ""), unknown)}
		if len(args) == 0 || args[0] == "$?" {
			v = sh.last
		} else if strings.Trim(args[0], "0") == "" {
			v = verdict{why: "it exits with 0 whatever happened"}
		}
		v.ends, v.quits = name == "exit", v.fails && name == "exit"
		return v
	case "false":
		return verdict{fails: true, always: true}
	case "set":
		sh.set(args)
		return verdict{}
	case "trap":
		if len(args) > 1 && exitsWell().MatchString(args[0]) && slices.ContainsFunc(args[1:], func(on string) bool { return among(strings.ToUpper(on), "EXIT ERR 0") }) {
			sh.trapped = true
		}
		return verdict{}
	case "eval":
		if script := strings.Join(args, " "); !strings.Contains(script, unknown) {
			return sh.script(script)
		}
	}
	if why := sh.harmless(name, args); why != "" {
		return verdict{why: why}
	}
	v := verdict{fails: true, tests: isRunner(words)}
	if i := slices.IndexFunc(args, func(arg string) bool { return among(strings.TrimSuffix(arg, "=true"), lenient) || among(arg, lenient) }); i >= 0 && !among(name, "grep rg git") {
		return sh.lose(v, args[i]+" lets it pass whatever it finds")
	}
	sh.worked = true
	return v
}

// harmless says why a program's status tells nothing, or "".
func (sh *shell) harmless(name string, args []string) string {
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return among(arg, flags) })
	}
	operand := slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "." })
	switch {
	case among(name, inert), among(name, "wait exec") && len(args) == 0,
		among(name, viewers) && (sh.piped || sh.worked || !operand),
		name == "awk" && sh.piped && !strings.Contains(strings.Join(args, " "), "exit") && !has("-f"):
		return fmt.Sprintf("`%s` checks nothing", name)
	case name == "git" && len(args) > 0 && among(args[0], "status diff log") && !has("--exit-code --quiet --check --no-index"):
		return fmt.Sprintf("`git %s` passes whatever it shows", args[0])
	case name == "gofmt" && has("-l"):
		return "`gofmt -l` passes whatever it lists; use test -z \"$(gofmt -l .)\""
	}
	return ""
}
