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
