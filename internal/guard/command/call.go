package command

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goppi/internal/base/realpath"
)

// call takes in a simple command, and returns where the shell is if it succeeds.
func (p *parser) call(c *syntax.CallExpr, files []File, input *Word, at place) place {
	part := &Part{Args: p.words(c.Args, at), Env: p.assignments(c.Assigns, at), Files: files}
	p.add(part, at)
	p.unwrap(part, input, at)
	switch part.Program() {
	case "cd":
		return p.destination(part.Core[1:], at)
	case "pushd", "popd", "eval", "source", ".":
		return place{moved: true}
	}
	return at
}

func (p *parser) add(part *Part, at place) {
	part.Core = core(part.Args)
	p.classify(part, at)
	if p.inner {
		p.script.Inner = append(p.script.Inner, part)
	} else {
		p.script.Parts = append(p.script.Parts, part)
	}
}

// destination returns where "cd" leads with these arguments.
func (p *parser) destination(args []Word, at place) place {
	to := place{moved: true}
	if len(args) != 1 || strings.HasPrefix(args[0].Text, "-") {
		return to
	}
	for _, f := range p.files(args[0], at) {
		if f.Path == "" || args[0].Glob {
			return place{moved: true, likely: few(p.guesses(args[0], at))}
		}
		to.dirs = append(to.dirs, filepath.Clean(f.Path)) // as cd does
	}
	to.moved = at.moved || !slices.Equal(to.dirs, at.dirs)
	return to
}

// redirections returns the files that are opened, and the text of a here-document.
func (p *parser) redirections(list []*syntax.Redirect, at place) (files []File, input *Word) {
	for _, r := range list {
		target := p.word(r.Word, at)
		if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
			p.opaque("it stores a descriptor in a variable")
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			body := p.hereDocument(r.Hdoc, at)
			input = &body
			continue
		case syntax.WordHdoc:
			input = &target
			continue
		case syntax.DplIn, syntax.DplOut:
			if target.Known() && strings.Trim(target.Text, "0123456789-") == "" {
				continue
			}
		}
		for _, f := range p.files(target, at) {
			f.Write, f.Redirect = r.Op != syntax.RdrIn, true
			if target.Glob {
				f.Path = ""
			}
			files = append(files, f)
		}
	}
	return files, input
}

func (p *parser) hereDocument(body *syntax.Word, at place) Word {
	if body == nil {
		return Word{}
	}
	b := wordBuilder{parser: p, at: at}
	for _, part := range body.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			b.add(lit.Value)
		} else {
			b.part(part, true)
		}
	}
	b.Text = b.known.String()
	return b.Word
}

// files returns what a word names: a path for each folder that the shell may be
// in and, for a glob, each match.
func (p *parser) files(w Word, at place) []File {
	if w.Known() && slices.Contains([]string{"-", "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}, w.Text) {
		return nil
	}
	unknown := []File{{Word: w}}
	paths := absolute(w.Text, at)
	if w.Dynamic || paths == nil {
		return []File{{Word: w, Guesses: p.guesses(w, at)}}
	}
	var files []File
	for _, path := range paths {
		if slices.ContainsFunc(p.relinked, func(changed string) bool { return realpath.Within(filepath.Clean(path), changed) }) {
			files = append(files, unknown...)
		}
		files = append(files, File{Path: path, Word: w})
		if !w.Glob {
			continue
		}
		matches, complete := p.expand(strings.TrimSuffix(path, w.Text), w.Text)
		if !complete {
			files = append(files, unknown...)
		}
		for _, match := range matches {
			files = append(files, File{Path: match, Word: w})
		}
	}
	return files
}

func absolute(path string, at place) []string {
	if filepath.IsAbs(path) {
		return []string{path}
	}
	var paths []string
	for _, dir := range at.dirs {
		paths = append(paths, dir+"/"+path)
	}
	return paths
}

// harmlessAssignment reports whether NAME=value cannot make a program run other code.
func harmlessAssignment(w Word) bool {
	name, value, _ := strings.Cut(w.Text, "=")
	switch name {
	case "NODE_ENV", "CI", "TZ", "TERM", "COLORTERM", "LANG", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "LC_TIME", "NO_COLOR", "FORCE_COLOR",
		"GOOS", "GOARCH", "CGO_ENABLED", "GO111MODULE", "GOEXPERIMENT", "RUST_LOG", "RUST_BACKTRACE", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE":
		return w.Known() && (name == "TZ" || !strings.Contains(value, "/"))
	}
	return false
}

// scratchVariable reports whether setting NAME by itself affects only the script.
// Programs heed names in capitals, and proxy settings; zsh heeds path and its kin.
func scratchVariable(w Word) bool {
	name, _, _ := strings.Cut(w.Text, "=")
	return name == strings.ToLower(name) && !strings.HasSuffix(name, "path") && !strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_")
}
