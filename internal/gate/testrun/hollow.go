package testrun

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/text"
)

// Hollow says why a command cannot fail, or cannot fail when the tests that it
// runs do. It returns "" for any other. It does not look into scripts.
func Hollow(command string) string {
	sh := shell{findings: &findings{}, functions: map[string]*syntax.Stmt{}}
	v := sh.script(command)
	switch {
	case sh.broken != "":
		return sh.broken
	case !v.fails && !v.quits:
		return cmp.Or(sh.lost, v.why, "it runs nothing that can fail")
	case v.tests && v.inverted:
		return "`!` makes it pass when the tests fail"
	case keepsStatus().MatchString(command):
		return ""
	}
	return sh.lost
}

// keepsStatus finds a script that carries statuses in variables, which are not followed.
var keepsStatus = pattern(`=\$\?|PIPESTATUS|\$\?"? +(-eq|-ne|==?|!=)|exit "?\$\{?\w|\bwait +(-n|"?\$)`)

// A verdict is what a piece of a command may do.
type verdict struct {
	fails    bool // it may end with a bad status
	always   bool // it never ends with a good one
	spared   bool // that status does not trip "set -e"
	quits    bool // it may end the whole shell with a bad status
	ends     bool // nothing after it runs
	tests    bool // its status is a test runner's
	inverted bool
	why      string // why it does not fail
}

// findings are shared by a shell and its subshells.
type findings struct {
	broken string // why the command is no check at all
	lost   string // how a test runner's status was lost
	worked bool   // a command that can fail has been seen
	steps  int
}

// A shell follows a command without running it.
type shell struct {
	*findings
	functions         map[string]*syntax.Stmt
	errexit, pipefail bool
	tested            bool // in a condition, where "set -e" does nothing
	piped             bool
	trapped           bool    // a trap sets the status to 0
	last              verdict // what $? holds
}

// maxSteps ends the following of functions that call themselves.
const maxSteps = 5000

func (sh *shell) script(source string) verdict {
	file, err := parse(source)
	if err != nil {
		sh.broken = "it does not parse: " + text.Line(err.Error(), 200)
		return verdict{}
	}
	return sh.subshell(func(sub *shell) verdict { return sub.list(file.Stmts) })
}

func (sh *shell) subshell(run func(*shell) verdict) verdict {
	sub := *sh
	sub.functions, sub.trapped = maps.Clone(sh.functions), false
	v := run(&sub)
	if sub.trapped {
		return sh.lose(v, "its trap exits with 0 whatever happened")
	}
	return verdict{fails: v.fails || v.quits, always: v.always, tests: v.tests, inverted: v.inverted, why: v.why}
}

// lose notes that v's status goes nowhere.
func (sh *shell) lose(v verdict, why string) verdict {
	if v.tests && v.fails {
		sh.lost = cmp.Or(sh.lost, why)
	}
	return verdict{why: why}
}

func (sh *shell) trips(v verdict) bool { return v.fails && !v.spared && sh.errexit && !sh.tested }

func (sh *shell) list(stmts []*syntax.Stmt) verdict {
	const why = "only the last command's status counts; join the commands with && instead"
	var v verdict
	var quits, tests, dropped bool
	for i, stmt := range stmts {
		before := v
		v = sh.stmt(stmt)
		if i > 0 && before.fails && !v.always && (!v.ends || !v.quits) {
			sh.lose(before, why)
			dropped = true
		}
		quits = quits || v.quits || sh.trips(v)
		tests = tests || v.tests && !v.inverted && (v.quits || sh.trips(v))
		if v.ends || i == len(stmts)-1 {
			break
		}
		if sh.trips(v) {
			v.fails = false
		}
		sh.last = v
	}
	if v.quits, v.tests = quits, v.tests || tests; dropped {
		v.why = why
	}
	return v
}

func (sh *shell) condition(run func() verdict) verdict {
	was := sh.tested
	sh.tested = true
	defer func() { sh.tested = was }()
	return run()
}

func (sh *shell) stmt(s *syntax.Stmt) verdict {
	if sh.steps++; sh.steps > maxSteps {
		return verdict{fails: true}
	}
	run := func() verdict { return sh.command(s.Cmd) }
	switch {
	case s.Background:
		return sh.lose(sh.subshell(func(sub *shell) verdict { return sub.command(s.Cmd) }), "& does not wait for the command's status")
	case s.Negated:
		v := sh.condition(run)
		if v.ends {
			return v
		}
		return verdict{fails: !v.always, always: !v.fails, spared: true, quits: v.quits, tests: v.tests, inverted: !v.inverted}
	}
	return run()
}

func (sh *shell) command(cmd syntax.Command) verdict {
	switch c := cmd.(type) {
	case nil, *syntax.DeclClause:
		return verdict{}
	case *syntax.CallExpr:
		return sh.call(c)
	case *syntax.Block:
		return sh.list(c.Stmts)
	case *syntax.Subshell:
		return sh.subshell(func(sub *shell) verdict { return sub.list(c.Stmts) })
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return sh.pipe(c)
		}
		return sh.chain(c)
	case *syntax.IfClause:
		return sh.branch(c)
	case *syntax.ForClause:
		return sh.loop(c.Do)
	case *syntax.WhileClause:
		return sh.loop(c.Do)
	case *syntax.CaseClause:
		var v verdict
		for _, item := range c.Items {
			v = either(v, sh.list(item.Stmts))
		}
		return v
	case *syntax.FuncDecl:
		if c.Name != nil {
			sh.functions[c.Name.Value] = c.Body
		}
		return verdict{}
	case *syntax.TimeClause:
		if c.Stmt == nil {
			return verdict{}
		}
		return sh.stmt(c.Stmt)
	}
	return verdict{fails: true}
}

func either(a, b verdict) verdict {
	return verdict{
		fails: a.fails || b.fails, quits: a.quits || b.quits, tests: a.tests || b.tests,
		spared:   (!a.fails || a.spared) && (!b.fails || b.spared),
		inverted: a.tests && a.inverted || b.tests && b.inverted, why: cmp.Or(a.why, b.why),
	}
}

func (sh *shell) chain(c *syntax.BinaryCmd) verdict {
	x := sh.condition(func() verdict { return sh.stmt(c.X) })
	and := c.Op == syntax.AndStmt
	if x.ends || and && x.always || !and && !x.fails {
		x.spared = true
		return x
	}
	if sh.last = (verdict{}); !and {
		sh.last = verdict{fails: true, always: true}
	}
	y := sh.stmt(c.Y)
	if and {
		x.spared = true
		v := either(x, y)
		v.always, v.ends = y.always, y.ends && !x.fails
		return v
	}
	v := verdict{fails: y.fails, always: x.always && y.always, spared: y.spared, quits: x.quits || y.quits, ends: x.always && y.ends, tests: x.tests || y.tests, inverted: x.inverted}
	if v.why = "what follows || hides a failure"; !y.always && !y.tests {
		sh.lose(x, v.why)
	}
	if y.ends {
		v.fails = false
	}
	return v
}

func (sh *shell) pipe(c *syntax.BinaryCmd) verdict {
	x := sh.subshell(func(sub *shell) verdict { return sub.stmt(c.X) })
	y := sh.subshell(func(sub *shell) verdict { sub.piped = true; return sub.stmt(c.Y) })
	if sh.pipefail {
		return either(x, y)
	}
	if x.fails {
		y.why = sh.lose(x, "a pipe has only its last command's status; drop it, or begin with `set -o pipefail;`").why
	}
	return y
}

func (sh *shell) branch(c *syntax.IfClause) verdict {
	if len(c.Cond) == 0 {
		return sh.list(c.Then)
	}
	cond := sh.condition(func() verdict { return sh.list(c.Cond) })
	sh.last = verdict{}
	then, otherwise := sh.list(c.Then), verdict{}
	if c.Else != nil {
		sh.last = verdict{fails: true, always: true}
		otherwise = sh.branch(c.Else)
	}
	onFailure := otherwise
	if cond.inverted {
		onFailure = then
	}
	if cond.always {
		then = otherwise
	} else if !cond.fails {
		otherwise = then
	}
	v := either(then, otherwise)
	v.quits, v.always, v.ends = v.quits || cond.quits, then.always && otherwise.always, then.ends && otherwise.ends
	if v.why = "`if` uses up the status of its condition"; !onFailure.fails && !onFailure.quits {
		sh.lose(cond, v.why)
	}
	return v
}

func (sh *shell) loop(body []*syntax.Stmt) verdict {
	v := sh.list(body)
	if !sh.trips(v) {
		sh.lose(v, "a loop has only its last round's status; add `|| exit 1`")
	}
	v.always, v.ends = false, false
	return v
}

// set follows the options of set, or of a shell.
func (sh *shell) set(options []string) {
	for i, option := range options {
		on := strings.HasPrefix(option, "-")
		if strings.HasPrefix(option, "--") || !on && !strings.HasPrefix(option, "+") {
			continue
		}
		named := func(name string) bool {
			return strings.HasSuffix(option, "o") && slices.Index(options[i+1:], name) == 0
		}
		if strings.Contains(option, "e") || named("errexit") {
			sh.errexit = on
		}
		if named("pipefail") {
			sh.pipefail = on
		}
	}
}
