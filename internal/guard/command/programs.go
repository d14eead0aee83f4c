package command

import (
	"slices"
	"strings"
)

// A usage is what goppi knows of a program's arguments.
type usage struct {
	class Class
	// Short flags that take a value, and those whose value is a file to read.
	values, fileValues string
	fileLong           string // a long flag whose file might be taken for the pattern
	// Flags that make it write, run something or follow links: short ones, and long ones with
	// spaces between. A long one may be abbreviated.
	unsafe, unsafeLong string
	operands           role
	maxOperands        int // 0 for any number; one more would be an output
}

// A role is what a program does with its operands.
type role int

const (
	reads role = iota
	ignores
	patternThenReads
	writes
	removes
	copies // reads all but the last, and writes that
)

func usageOf(program string) (usage, bool) {
	u := usage{class: Reads}
	switch program {
	case "cat", "tac", "rev", "ls", "realpath", "readlink", "cmp", "comm", "cd":
	case "head", "tail":
		u.values = "ncs"
	case "cut", "paste":
		u.values = "dfbc"
	case "nl", "column", "od", "hexdump", "stat", "df", "fold", "expand":
		u.values = "cstw"
	case "wc", "du":
		u.unsafeLong = "files0-from"
	case "strings":
		u.values = "n"
	case "diff":
		u.values, u.fileValues = "UCIxF", "X"
		u.unsafe, u.unsafeLong = "r", "recursive"
	case "base64":
		u.unsafe, u.unsafeLong = "o", "output"
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum":
		u.values = "a"
	case "sort":
		u.values, u.unsafe, u.unsafeLong = "ktS", "oT", "output compress-program files0-from temporary-directory"
	case "uniq":
		u.values, u.maxOperands = "fsw", 1
	case "tree":
		u.values, u.unsafe = "LPI", "oR"
	case "file":
		u.unsafe, u.unsafeLong = "mfCzZ", "magic-file files-from compile uncompress"
	case "grep", "egrep", "fgrep":
		u.operands, u.values, u.fileValues = patternThenReads, "eABCmdD", "f"
		u.unsafe, u.unsafeLong, u.fileLong = "RS", "dereference-recursive", "exclude-from"
	case "rg":
		u.operands, u.values, u.fileValues = patternThenReads, "eABCmgtTMjrEd", "f"
		u.unsafe, u.unsafeLong, u.fileLong = "zL", "pre pre-glob hostname-bin search-zip follow", "ignore-file"
	case "jq":
		u.operands, u.unsafe, u.unsafeLong = patternThenReads, "fL", "from-file library-path run-tests"
	case "echo", "pwd", "which", "type", "tr", "basename", "dirname", "whoami", "id", "uname", "uptime", "nproc", "free",
		"seq", "sleep", "true", "false", "expr", ":", "printf", "test", "[":
		u.operands = ignores
	case "mkdir", "touch", "tee":
		u = usage{class: Edits, operands: writes, values: "mdt", fileValues: "r"}
	case "rm", "rmdir":
		u = usage{class: Edits, operands: removes}
	case "cp":
		u = usage{class: Edits, operands: copies, unsafe: "tslb", unsafeLong: "target-directory symbolic-link link parents backup"}
	// These get no right of their own, but rules on files reach what they name.
	case "mv", "unlink", "shred", "truncate", "chmod", "chown":
		u = usage{operands: writes}
	case "ln", "install", "rsync", "scp":
		u = usage{operands: copies}
	case "less", "more", "bat", "xxd", "source", ".", "zcat":
		u = usage{}
	case "awk", "gawk", "yq":
		u = usage{operands: patternThenReads, values: "Fv", fileValues: "f"}
	default:
		return u, false
	}
	return u, true
}

// arguments are a command's words, sorted by what they are.
type arguments struct {
	operands []Word
	values   []Word // of flags, which may or may not be paths
	files    []Word // values that are
	flags    []string
	unsafe   bool
}

func (u usage) sort(words []Word) (a arguments) {
	for i := 0; i < len(words); i++ {
		w := words[i]
		switch {
		case w.Text == "--" && w.Known():
			a.operands = append(a.operands, words[i+1:]...)
			return a
		case !w.IsFlag():
			a.operands = append(a.operands, w)
		case strings.HasPrefix(w.Text, "--"):
			name, value, hasValue := strings.Cut(w.Text[2:], "=")
			a.flags = append(a.flags, "--"+name)
			a.unsafe = a.unsafe || slices.ContainsFunc(strings.Fields(u.unsafeLong), func(long string) bool { return strings.HasPrefix(long, name) })
			if hasValue {
				w.Text = value
				a.values = append(a.values, w)
			} else if strings.Contains(name, "-f") && strings.HasPrefix(u.fileLong, name) && i+1 < len(words) {
				i++
				a.files = append(a.files, words[i])
			}
		default:
			i += a.shortFlags(u, w, words[i+1:])
		}
	}
	return a
}

// shortFlags takes in a word such as -rnf, and returns how many more it used.
func (a *arguments) shortFlags(u usage, w Word, rest []Word) (used int) {
	for i, letter := range w.Text[1:] {
		a.flags = append(a.flags, "-"+string(letter))
		a.unsafe = a.unsafe || strings.ContainsRune(u.unsafe, letter)
		if !strings.ContainsRune(u.values+u.fileValues, letter) {
			continue
		}
		if w.Text = w.Text[i+2:]; w.Text == "" && len(rest) > 0 {
			w, used = rest[0], 1
			// Versions differ in which flags take a value, so this may be a flag after all.
			a.unsafe = a.unsafe || w.IsFlag() && u.sort(rest[:1]).unsafe
		}
		if strings.ContainsRune(u.fileValues, letter) {
			a.files = append(a.files, w)
		} else {
			a.values = append(a.values, w)
		}
		break
	}
	return used
}

func (a arguments) has(flags ...string) bool {
	return slices.ContainsFunc(a.flags, func(given string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return given == flag || len(given) > 3 && strings.HasPrefix(flag, given) })
	})
}
