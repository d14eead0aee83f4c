package search

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/tool/search/ignore"
)

// fileTypes has a line for each type: its names, then its files' extensions or,
// after "=", their whole names.
const fileTypes = `asm: s S asm
c: c h
cpp c++: cpp cc cxx hpp hh hxx h inl
csharp cs: cs csx
clojure: clj cljc cljs
cmake: cmake =CMakeLists.txt
config: cfg conf config ini
css: css scss
csv: csv
dart: dart
docker dockerfile: =*Dockerfile*
elixir: ex exs eex heex
erlang: erl hrl
go golang: go
gradle: gradle gradle.kts
graphql: graphql graphqls gql
haskell hs: hs lhs
html: html htm ejs
java: java jsp properties
js javascript: js jsx mjs cjs vue
json: json
jsx: jsx
julia: jl
jupyter: ipynb
kotlin kt: kt kts
lua: lua
make: mk mak =[Mm]akefile =GNUmakefile
markdown md: md markdown mdx
nix: nix
objc: m h
ocaml: ml mli
perl: pl pm t
php: php phtml
powershell ps: ps1 psm1 psd1
protobuf proto: proto
py python: py pyi
r: r R Rmd
rst: rst
ruby rb: rb rake gemspec =Gemfile =Rakefile
rust rs: rs
sass: sass scss
scala: scala sbt
sh shell bash: sh bash zsh ksh =.bashrc =.zshrc =.profile
sql: sql psql
svelte: svelte
swift: swift
terraform tf: tf tfvars
tex: tex sty cls bib
toml: toml =Cargo.lock
ts typescript: ts tsx mts cts
tsx: tsx
txt: txt
vue: vue
xml: xml xsd xsl xslt
yaml yml: yaml yml
zig: zig`

// A fileFilter picks the files that Grep searches.
type fileFilter struct {
	globs     []ignore.Pattern // the last one that matches decides
	exclusive bool             // a file must match one of globs
	types     []ignore.Pattern
	fromCwd   string // what leads from the current folder to the walk's root
}

func newFileFilter(globs, fileType, cwd, root string) (f fileFilter, err error) {
	if len(globs) > maxGlobSize {
		return f, fmt.Errorf("glob is longer than the limit of %d bytes", maxGlobSize)
	}
	for _, text := range withLiteralBrackets(splitList(globs)) {
		if len(expandBraces(text)) > maxAlternatives {
			return f, fmt.Errorf("the glob's braces make more than %d alternatives", maxAlternatives)
		}
		p, valid := ignore.ParseGlob(anchor(text, root))
		if !valid {
			return f, fmt.Errorf("bad glob %q: it is empty, or a bracket or brace is not closed", text)
		}
		f.globs, f.exclusive = append(f.globs, p), f.exclusive || !p.Negated()
	}
	if rel := relative(cwd, root); rel != "." && rel != root {
		f.fromCwd = filepath.ToSlash(rel) + "/"
	}
	if fileType != "" {
		f.types, err = patternsOfType(fileType)
	}
	return f, err
}

// splitList splits at the commas and spaces that are outside braces.
func splitList(list string) (items []string) {
	depth, start := 0, 0
	for i, c := range []byte(list + ",") {
		if depth += nesting(c); depth <= 0 && (c == ',' || c == ' ') || i == len(list) {
			if start < i {
				items = append(items, list[start:i])
			}
			start = i + 1
		}
	}
	return items
}

// anchor rewrites a glob that starts at "./" or at root in gitignore's way.
func anchor(glob, root string) string {
	rest := strings.TrimPrefix(glob, "!")
	for _, prefix := range []string{"./", filepath.ToSlash(join(root, ""))} {
		if below, ok := strings.CutPrefix(rest, prefix); ok {
			return glob[:len(glob)-len(rest)] + "/" + below
		}
	}
	return glob
}

func patternsOfType(name string) (patterns []ignore.Pattern, err error) {
	for line := range strings.Lines(fileTypes) {
		names, files, _ := strings.Cut(line, ":")
		if !slices.Contains(strings.Fields(names), strings.ToLower(name)) {
			continue
		}
		for file := range strings.FieldsSeq(files) {
			glob, whole := strings.CutPrefix(file, "=")
			if !whole {
				glob = "*." + file
			}
			p, _ := ignore.ParseGlob(glob)
			patterns = append(patterns, p)
		}
		return patterns, nil
	}
	return nil, fmt.Errorf(`unknown type %q; use glob instead, such as "*.%s"`, name, name)
}

func (f fileFilter) wants(e entry) bool {
	isDir := e.IsDir()
	if !isDir && !e.Type().IsRegular() {
		return false
	}
	named := false
	for _, p := range slices.Backward(f.globs) {
		// Models write globs from the current folder as often as from the root.
		if p.Matches(e.rel, isDir) || f.fromCwd != "" && p.Matches(f.fromCwd+e.rel, isDir) {
			if p.Negated() {
				return false
			}
			named = true
			break
		}
	}
	if isDir {
		return !e.ignored
	}
	if f.types != nil && !slices.ContainsFunc(f.types, func(p ignore.Pattern) bool { return p.Matches(e.rel, false) }) {
		return false
	}
	return named || !f.exclusive && !e.ignored // as in ripgrep, a glob outranks ignore files
}
