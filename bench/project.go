package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// testScript stands in for a test runner, so that the job needs no compiler.
const testScript = `#!/bin/sh
# Usage: sh test.sh FILE...
awk -F'[ (]' '/^func / { n++; printf "--- PASS: Test_%s (0.%02ds)\n", $2, FNR % 37 } END { print "ok", n, "tests passed" }' "$@"
`

// An author makes up source code. Most of its lines occur only once in a
// project, so a file can be known by them.
type author struct {
	*rand.Rand
	serial    int
	functions []string
}

func pick[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

func (a *author) noun() string {
	return pick(a.Rand, strings.Fields("account batch cursor entry invoice ledger order payment quota record route session ticket"))
}

func (a *author) verb() string {
	return pick(a.Rand, strings.Fields("apply check close decode fetch load merge open parse settle store update"))
}

func (a *author) name(word string) string {
	a.serial++
	return fmt.Sprint(word, a.serial)
}

// statement returns a few lines, of which the first is unique.
func (a *author) statement() string {
	variable, callee := a.name(a.noun()), pick(a.Rand, a.functions)
	switch a.IntN(3) {
	case 0:
		return fmt.Sprintf("\t%s, err := %s(ctx, in.%s)\n\tif err != nil {\n\t\treturn nil, fmt.Errorf(\"%s: %%w\", err)\n\t}\n", variable, callee, a.noun(), a.verb())
	case 1:
		return fmt.Sprintf("\tfor _, %s := range in.%ss {\n\t\tout.total += %[1]s.amount * %[3]d\n\t}\n", variable, a.noun(), a.IntN(100))
	}
	return fmt.Sprintf("\tout.%s = min(in.%s, %d)\n", variable, a.noun(), a.IntN(5000))
}

func (a *author) statements(atMost int) (text string) {
	for range 1 + a.IntN(atMost) {
		text += a.statement()
	}
	return text
}

// file returns a file whose size is log-normal, as real ones are: the median is
// 6 KB, and the range 1 to 40 KB.
func (a *author) file(pkg string) string {
	size := int(min(max(6000*math.Exp(0.8*a.NormFloat64()), 1000), 40_000))
	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n\nimport (\n\t\"context\"\n\t\"fmt\"\n)\n", pkg)
	for text.Len() < size {
		name := a.name(a.verb())
		a.functions = append(a.functions, name)
		fmt.Fprintf(&text, "\n// %s will %s the %s that belongs to each %s.\n", name, a.verb(), a.noun(), a.noun())
		fmt.Fprintf(&text, "func %s(ctx context.Context, in *Request) (out *Response, err error) {\n%s\treturn out, nil\n}\n", name, a.statements(8))
	}
	return text.String()
}

// rewrite returns a line that occurs once in a file, and what is to replace it.
func (a *author) rewrite(file string) (before, after string) {
	lines := strings.SplitAfter(file, "\n")
	for {
		line := pick(a.Rand, lines)
		if strings.Count(file, line) != 1 {
			continue
		}
		if strings.HasPrefix(line, "func ") {
			return line, line + a.statements(4)
		}
		if strings.HasPrefix(line, "\tout.") {
			return line, a.statements(4)
		}
	}
}
