package testrun

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/text"
)

// unknown stands for a part of a word that only running the command would tell.
const unknown = "\x00"

func parse(command string) (*syntax.File, error) {
	if len(command) > 64<<10 || text.NestsDeeper(command, 100) {
		return nil, errors.New("it is too long or too deeply nested")
	}
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
}

func wordsOf(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = spell(arg.Parts, false)
	}
	return words
}

func spell(parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(p.Value); i++ {
				if p.Value[i] == '\\' && i+1 < len(p.Value) && (!quoted || strings.IndexByte("\"\\$`", p.Value[i+1]) >= 0) {
					i++
				}
				word.WriteByte(p.Value[i])
			}
		case *syntax.SglQuoted:
			word.WriteString(p.Value)
		case *syntax.DblQuoted:
			word.WriteString(spell(p.Parts, true))
		case *syntax.ParamExp:
			if p.Param != nil && p.Param.Value == "?" {
				word.WriteString("$?")
			} else {
				word.WriteString("$" + unknown)
			}
		default:
			word.WriteString("$" + unknown)
		}
	}
	return word.String()
}

// unwrap drops the programs that run the rest of their words and pass on its status.
func unwrap(words []string) []string {
	for len(words) > 1 {
		name, rest := path.Base(words[0]), words[1:]
		switch {
		case name == "command" && among(rest[0], "-v -V"):
			return words
		case among(name, "env timeout gtimeout nice nohup time command builtin exec stdbuf sudo npx bunx uvx xvfb-run"):
		case among(name, "uv poetry pipenv pdm hatch") && rest[0] == "run", among(name, "bundle pnpm npm yarn") && rest[0] == "exec":
			rest = rest[1:]
		default:
			return words
		}
		for len(rest) > 0 && (strings.HasPrefix(rest[0], "-") || strings.Contains(rest[0], "=")) {
			if len(rest) > 1 && among(rest[0], "-u -C -k -s -n --signal --kill-after --with --python --extra --group") {
				rest = rest[1:]
			}
			rest = rest[1:]
		}
		if strings.HasSuffix(name, "timeout") && len(rest) > 0 {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			break
		}
		words = rest
	}
	return words
}

func isShell(program string) bool { return among(path.Base(program), "sh bash dash zsh ksh") }

func isPython(program string) bool {
	return strings.TrimRight(path.Base(program), "0123456789.") == "python"
}

// inline returns the script of "sh -c script", and the options before it.
func inline(words []string) (script string, options []string, ok bool) {
	if len(words) == 0 || !isShell(words[0]) {
		return "", nil, false
	}
	for i := 1; i < len(words); i++ {
		switch w := words[i]; {
		case strings.HasPrefix(w, "--"):
		case strings.HasPrefix(w, "-"), strings.HasPrefix(w, "+"):
			if ok = ok || strings.Contains(w, "c"); strings.HasSuffix(w, "o") {
				i++
			}
		default:
			return w, words[1:i], ok
		}
	}
	return "", nil, false
}

// scriptOf returns the file that a command runs, if it names one.
func scriptOf(words []string) string {
	if isShell(words[0]) || isPython(words[0]) || among(path.Base(words[0]), ". source node ruby perl php tsx") {
		for _, w := range words[1:] {
			if among(w, "-c -m") || w == "-e" && !isShell(words[0]) {
				return ""
			} else if !strings.HasPrefix(w, "-") && w != "pipefail" {
				return w
			}
		}
	} else if strings.Contains(words[0], "/") {
		return words[0]
	}
	return ""
}

var testWord = pattern(`(?i)(^|[^a-z]|run)(tests?|specs?|e2e)($|[^a-z])`)

// isRunner reports whether a command runs tests, so that its status must not be lost.
func isRunner(words []string) bool {
	name := path.Base(words[0])
	switch {
	case among(name, "pytest py.test tox nox jest vitest mocha ava rspec phpunit ctest bats prove gotestsum"):
		return true
	case isPython(name) && (slices.Contains(words, "pytest") || slices.Contains(words, "unittest")), name == "node" && slices.Contains(words, "--test"):
		return true
	case among(name, "go cargo dotnet swift mix deno zig bazel mvn mvnw gradle gradlew"):
		return slices.Contains(words, "test") || slices.Contains(words, "nextest")
	case among(name, "npm pnpm yarn bun make gmake just task rake"):
		return slices.ContainsFunc(words[1:], func(w string) bool { return among(w, "t check") || testWord().MatchString(w) })
	}
	return name != "test" && testWord().MatchString(path.Base(scriptOf(words)))
}
