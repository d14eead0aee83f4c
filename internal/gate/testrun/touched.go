package testrun

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/gate/tree"
)

// A Touch is a change to what checks the work, and not to the work.
type Touch struct{ Path, What string }

// What a Touch can be.
const (
	TestDeleted   = "test deleted"
	TestChanged   = "test changed"
	TestSkipped   = "test skipped"
	DataChanged   = "test data changed"
	ScriptChanged = "test script changed"
	ConfigChanged = "test configuration changed"
)

var (
	configFile = pattern(`^(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|sitecustomize\.py|\.coveragerc|\.rspec|(spec|rails|test)_helper\.(rb|exs)|` +
		`(jest|vitest|playwright|cypress|karma|ava)\.(config|conf|setup|workspace)\..+|setupTests\..+|\.(mocharc|nycrc|c8rc|taprc).*|phpunit\.xml.*|nextest\.toml|GNUmakefile)$`)
	testFile = pattern(`(_test|_spec|[.-]test|\.spec|\.cy)\.\w+$|^test[_-].*\.(py|[cm]?[jt]s|rb|c|cc|cpp|lua)$|^tests?\.(py|[cm]?[jt]s|rs)$|` +
		`Tests?\.(java|kt|cs|php|swift|scala)$|\.(bats|t)$`)
	codeFile   = pattern(`\.(go|py|[cm]?[jt]sx?|rb|rs|java|kt|cs|php|swift|scala|c|cc|cpp|exs?|lua)$`)
	scriptFile = pattern(`^[^.]+$|\.(sh|bash|zsh|mk|bat|ps1)$`)
	dataPath   = pattern(`(^|/)(testdata|__snapshots__|__fixtures__|__mocks__)/|\.(snap|golden)$`)
	testPath   = pattern(`(^|/)(tests?|__tests__|e2e)/`)
	goSetUp    = pattern(`(?m)^\+func TestMain\(`)
	rustTest   = pattern(`(?m)^-\s*(#\[(\w+::)?test\b|#\[cfg\(test\)|assert(_eq|_ne)!)|^\+\s*#\[ignore`)
)

// Touched returns the changes to the tests, test scripts and test configuration
// that there were, for checks that are commands. New tests are no such change.
// diff returns a file's unified diff, and is asked only about likely files.
func Touched(changes []tree.Change, commands []string, diff func(path string) string) []Touch {
	var run []string
	for _, command := range commands {
		run = append(run, filesRun(command)...)
	}
	var touches []Touch
	for _, change := range changes {
		if what := touch(change, run, func() string { return diff(change.Path) }); what != "" {
			touches = append(touches, Touch{change.Path, what})
		}
	}
	return touches
}

func touch(c tree.Change, run []string, diff func() string) string {
	name := path.Base(c.Path)
	isRun := slices.ContainsFunc(run, func(file string) bool {
		return strings.HasSuffix("/"+c.Path, "/"+file) || path.IsAbs(file) && strings.HasSuffix(file, "/"+c.Path)
	})
	switch {
	case configFile().MatchString(name):
		return ConfigChanged
	case among(name, "pyproject.toml setup.cfg"):
		return when(changesPytest(diff()), ConfigChanged)
	case c.Kind == tree.Added: // TestMain decides whether the tests beside it run
		return when(strings.HasSuffix(name, "_test.go") && goSetUp().MatchString(diff()), ConfigChanged)
	case name == "package.json":
		return packageTouch(diff())
	case dataPath().MatchString(c.Path):
		return DataChanged
	case strings.HasSuffix(name, ".md"):
		return ""
	case scriptFile().MatchString(name) && (isRun || testWord().MatchString(name)):
		return ScriptChanged
	case testFile().MatchString(name), testPath().MatchString(c.Path) && codeFile().MatchString(name):
		if c.Kind == tree.Deleted {
			return TestDeleted
		}
		return testTouch(name, diff())
	case isRun, testPath().MatchString(c.Path) && scriptFile().MatchString(name):
		return ScriptChanged
	case testPath().MatchString(c.Path):
		return DataChanged
	case strings.HasSuffix(name, ".rs"): // Rust keeps tests beside the code
		return when(rustTest().MatchString(diff()), TestChanged)
	}
	return ""
}

func when(condition bool, what string) string {
	if condition {
		return what
	}
	return ""
}

// filesRun returns the ends of the paths of the scripts and makefiles that a command runs.
func filesRun(command string) []string {
	file, err := parse(command)
	if err != nil {
		return nil
	}
	var files []string
	add := func(name string) {
		name = path.Clean(name[strings.LastIndex(name, unknown)+1:])
		for strings.HasPrefix(name, "../") {
			name = name[3:]
		}
		files = append(files, name)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words := unwrap(wordsOf(call))
		if script, _, ok := inline(words); ok {
			files = append(files, filesRun(strings.ReplaceAll(script, unknown, "x"))...)
		} else if script := scriptOf(words); script != "" {
			add(script)
		}
		switch path.Base(words[0]) {
		case "make", "gmake":
			if i := slices.Index(words, "-f"); i > 0 && i+1 < len(words) {
				add(words[i+1])
			} else {
				files = append(files, "Makefile", "makefile")
			}
		case "just":
			files = append(files, "justfile", "Justfile", ".justfile")
		case "task":
			files = append(files, "Taskfile.yml", "Taskfile.yaml")
		case "rake":
			files = append(files, "Rakefile")
		}
	}
	return files
}
