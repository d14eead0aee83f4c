package command

import (
	"slices"
	"strings"
)

func (p *parser) sed(part *Part, args []Word, at place) Class {
	// What follows -i is a suffix for backups, not more flags.
	inPlace, suffix := false, ""
	args = slices.DeleteFunc(slices.Clone(args), func(w Word) bool {
		letters, rest, found := strings.Cut(w.Text, "i")
		if found = found && w.IsFlag() && strings.Trim(letters[1:], "nErsuz") == ""; found {
			inPlace, suffix = true, suffix+rest
		}
		return found || w.Text == "" && w.Known() // macOS wants an empty one
	})
	a := usage{values: "e", fileValues: "f"}.sort(args)
	scripts, files := a.values, a.operands
	if !a.has("-e", "--expression", "-f", "--file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	p.read(part, a.files, at)
	if inPlace = inPlace || a.has("--in-place"); inPlace {
		p.write(part, files, at)
	} else {
		p.read(part, files, at)
	}
	plain := func(flag string) bool {
		return slices.Contains([]string{"-n", "-e", "-E", "-r", "-s", "-u", "-z", "--quiet", "--silent", "--regexp-extended"}, flag)
	}
	switch {
	case slices.ContainsFunc(a.flags, func(flag string) bool { return !plain(flag) }), slices.ContainsFunc(args, isGlob),
		slices.ContainsFunc(scripts, func(w Word) bool { return !plainSed(w.Text) }), strings.ContainsAny(suffix, "/*"):
		return Unknown
	case inPlace:
		return Edits
	}
	return Reads
}

// plainSed reports whether a script only prints, deletes and substitutes. Other
// commands read and write files, or run programs.
func plainSed(script string) bool {
	for {
		script = strings.TrimLeft(script, " ;0123456789,$~+!")
		ok := true
		switch {
		case script == "":
			return true
		case script[0] == '/':
			script, ok = after(script[1:], '/', true)
		case strings.IndexByte("pdq=", script[0]) >= 0:
			script = script[1:]
		case script[0] == 's' && len(script) > 1 && strings.IndexByte("/|#,:@!%", script[1]) >= 0:
			delimiter := script[1]
			if script, ok = after(script[2:], delimiter, true); ok {
				script, ok = after(script, delimiter, false)
				script = strings.TrimLeft(script, "gpiI0123456789")
			}
		default:
			return false
		}
		if !ok {
			return false
		}
	}
}

// after returns what follows the next delimiter that is not escaped. Versions
// of sed disagree about a delimiter inside brackets, so that is refused.
func after(script string, delimiter byte, isPattern bool) (rest string, ok bool) {
	open := 0
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\n':
			return "", false
		case c == delimiter:
			return script[i+1:], open == 0
		case c == '\\' && open == 0:
			i++
		case c == '[' && isPattern:
			if open++; strings.HasPrefix(script[i+1:], "]") || strings.HasPrefix(script[i+1:], "^]") {
				return "", false
			}
		case c == ']' && open > 0:
			open--
		}
	}
	return "", false
}
