package command

import (
	"path/filepath"
	"slices"
	"strings"
)

func (p *parser) git(part *Part, args []Word, at place) Class {
	if len(args) == 0 {
		return Unknown
	}
	p.gitWrites(part, args, at)
	u := usage{
		values: "nSGLeABCU",
		unsafe: "O", unsafeLong: "output ext-diff textconv filters open-files-in-pager show-signature help",
	}
	subcommand := args[0].Text
	if subcommand == "grep" || subcommand == "ls-files" || subcommand == "blame" {
		u.values, u.fileValues = "eLABC", "fXS"
	}
	a := u.sort(args[1:])
	if !gitReads(subcommand, a) {
		return Unknown
	}
	p.read(part, append(a.files, literal(".")), at)
	for _, w := range slices.Concat(a.operands, a.values) {
		if _, path, ok := strings.Cut(w.Text, ":"); ok { // as in HEAD:.env
			w.Text = path
		}
		if w.Text != "" {
			p.readIfFiles(part, []Word{w}, at)
		}
	}
	// Git obeys the configuration of whatever repository it finds, so it is
	// harmless only in the one that the user chose.
	if a.unsafe || at.moved || slices.ContainsFunc(args, isGlob) || slices.ContainsFunc(at.dirs, inBareRepository) {
		return Unknown
	}
	return Reads
}

// gitWrites takes in the files that git is told by name to change.
func (p *parser) gitWrites(part *Part, args []Word, at place) {
	rest := afterGlobalFlags("git", args)
	for i, w := range args[:len(args)-len(rest)] {
		if w.Text == "-C" && i+1 < len(args) {
			at = p.destination(args[i+1:i+2], at)
		}
	}
	if p.outputs(part, false, at); len(rest) == 0 || !slices.Contains([]string{"rm", "mv", "restore"}, rest[0].Text) {
		return
	}
	a := usage{values: "s"}.sort(rest[1:])
	if onlyIndex := a.has("--cached", "--staged", "-S") && !a.has("--worktree", "-W"); !onlyIndex {
		p.write(part, a.operands, at)
	}
}

// gitCommands takes in the commands that git is given to run.
func (p *parser) gitCommands(args []Word) {
	if args = afterGlobalFlags("git", args); len(args) < 2 {
		return
	}
	subcommand := args[0].Text
	for i, w := range args[:len(args)-1] {
		switch rest := args[i+1:]; subcommand + " " + w.Text {
		case "submodule foreach", "bisect run":
			p.code(afterGlobalFlags("", rest), place{})
			return
		case "rebase -x", "rebase --exec":
			p.code(rest[:1], place{})
		}
	}
}

// DefinesAlias reports whether a part gives git an alias, which can stand for anything.
func (p *Part) DefinesAlias() bool {
	if p.Program() != "git" {
		return false
	}
	args := p.Core[1:]
	if rest := afterGlobalFlags("git", args); len(rest) > 0 && rest[0].Text != "config" {
		args = args[:len(args)-len(rest)]
	}
	return strings.Contains(strings.ToLower(Join(args)), "alias.")
}

// Arguments returns the program's arguments, without the text of a message for
// git: whatever that holds, it is no flag.
func (p *Part) Arguments() []Word {
	args := p.Core[1:]
	rest := afterGlobalFlags("git", args)
	if p.Program() != "git" || len(rest) == 0 || !slices.Contains([]string{"commit", "tag", "merge", "stash"}, rest[0].Text) {
		return args
	}
	var kept []Word
	for i := 0; i < len(args); i++ {
		w := args[i]
		takesText := w.Known() && (w.Text == "--message" || w.IsFlag() && strings.TrimLeft(w.Text[1:], "anqsv") == "m")
		if kept = append(kept, w); takesText && i+1 < len(args) && !args[i+1].splits {
			i++
		}
	}
	return kept
}

func gitReads(subcommand string, a arguments) bool {
	first := ""
	if len(a.operands) > 0 {
		first = a.operands[0].Text
	}
	onlyFlags := func(allowed string) bool {
		return !slices.ContainsFunc(a.flags, func(flag string) bool { return !slices.Contains(strings.Fields(allowed), flag) })
	}
	const filters = " -l --list --contains --no-contains --merged --no-merged --points-at --sort --format --color --no-color --column"
	lists := len(a.operands) == 0 || a.has("-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
	switch subcommand {
	case "status", "diff", "log", "show", "blame", "grep", "shortlog", "describe", "rev-parse", "rev-list", "merge-base",
		"ls-files", "cat-file", "for-each-ref":
		return true
	case "reflog":
		return !slices.ContainsFunc(a.operands, func(w Word) bool { return slices.Contains([]string{"expire", "delete", "drop", "write"}, w.Text) })
	case "branch":
		return lists && onlyFlags("-a -r -v --all --remotes --verbose --show-current"+filters)
	case "tag":
		return lists && onlyFlags(filters)
	case "remote":
		return first == "" || first == "get-url"
	case "stash":
		return len(a.values) == 0 && (first == "list" || first == "show") && !a.has("-m", "--message")
	case "worktree":
		return first == "list"
	case "config":
		return a.has("--get") && onlyFlags("--get --local --global --system --show-origin")
	}
	return false
}

// inBareRepository reports whether git would take dir or a parent for a
// repository's own folder, as a cloned project can make it do.
func inBareRepository(dir string) bool {
	for ; !exists(filepath.Join(dir, ".git")) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "HEAD")) {
			return true
		}
	}
	return false
}
