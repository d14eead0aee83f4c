package command

import (
	"slices"
	"strings"
)

// core strips the wrappers that only change how a command is timed or looked up.
func core(args []Word) []Word {
	for len(args) > 1 && args[0].Known() {
		skip := 0
		switch args[0].Text {
		case "nohup", "command", "builtin", "noglob":
			skip = flagsEnd(args, "")
		case "time":
			skip = flagsEnd(args, "", "-p")
		case "nice":
			skip = flagsEnd(args, "-n --adjustment")
		case "stdbuf":
			skip = flagsEnd(args, "-i -o -e")
		case "timeout":
			if skip = flagsEnd(args, "-k -s --kill-after --signal", "--foreground", "--preserve-status", "-v"); skip > 0 && args[skip].Known() {
				skip++ // the duration
			} else {
				skip = 0
			}
		case "xargs":
			if skip = flagsEnd(args, ""); skip > 0 {
				args = append(slices.Clip(args), more())
			}
		}
		if skip == 0 || skip >= len(args) {
			break
		}
		args = args[skip:]
	}
	return args
}

// flagsEnd returns the index of the first word after a wrapper's flags, or 0 if
// there is none, or a flag that is not among the given ones.
func flagsEnd(args []Word, withValue string, switches ...string) int {
	for i := 1; i < len(args); i++ {
		text := args[i].Text
		takes := func(flag string) bool { return strings.HasPrefix(text, flag) }
		switch flags := strings.Fields(withValue); {
		case !args[i].IsFlag():
			return i
		case !args[i].Known():
			return 0
		case slices.Contains(flags, text):
			if i++; i == len(args) || !args[i].Known() {
				return 0
			}
		case text != "--" && !slices.Contains(switches, text) && !slices.ContainsFunc(flags, takes):
			return 0
		}
	}
	return 0
}

// unwrap takes in the commands that a part would start.
func (p *parser) unwrap(part *Part, input *Word, at place) {
	wasInner := p.inner
	p.inner = true
	defer func() { p.inner = wasInner }()
	args := part.Core[min(1, len(part.Core)):]
	switch program := part.Program(); program {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "script":
		p.shell(args, input, at)
	case "eval":
		p.code(args, at)
	case "trap", "alias":
		for _, w := range args {
			if _, value, ok := strings.Cut(w.Text, "="); ok && program == "alias" {
				w.Text = value
			}
			p.code([]Word{w}, place{})
		}
	case "source", ".":
		if len(args) > 0 && (args[0].Dynamic && strings.HasPrefix(args[0].Raw, "<(") || strings.HasPrefix(args[0].Text, "/dev/")) {
			p.script.Blind = true
		}
	case "find":
		p.findCommands(args, input)
	case "git":
		p.gitCommands(args)
	case "python", "python3":
		if len(args) > 1 && args[0].Text == "-m" {
			p.innerCall(&Part{Args: args[1:]}, input, at)
		}
	case "command":
		if len(args) > 0 && (args[0].Text == "-v" || args[0].Text == "-V") {
			break // it only looks the name up
		}
		fallthrough
	case "env", "sudo", "doas", "exec", "xargs", "setsid", "ionice", "nice", "nohup", "stdbuf", "time", "builtin", "nocorrect",
		"busybox", "strace", "ltrace", "unbuffer", "caffeinate", "watch", "parallel", "npx", "bunx", "pnpx", "uvx":
		p.wrapped(part, 0, input, at)
	case "timeout", "flock", "chroot", "taskset", "chrt":
		p.wrapped(part, 1, input, at)
	case "uv", "poetry", "pipenv", "pdm", "bundle", "npm", "pnpm", "yarn", "mise", "direnv", "pyenv", "rbenv":
		if len(args) > 0 && (args[0].Text == "exec" || args[0].Text == "dlx" || args[0].Text == "run" && !strings.Contains("npm pnpm yarn", program)) {
			p.wrapped(part, 1, input, at)
		}
	}
}

// wrapped finds the command after a wrapper's flags and its own operands. Not
// knowing which flags take a value, it tries the word after each both ways.
func (p *parser) wrapped(part *Part, operands int, input *Word, at place) {
	program, args := part.Program(), part.Core[1:]
	var starts []int
	for i, w := range args {
		afterFlag := i > 0 && args[i-1].IsFlag() && args[i-1].Text != "--" && !strings.Contains(args[i-1].Text, "=")
		if w.IsFlag() || strings.Contains(w.Text, "=") && !strings.Contains(w.Text, " ") {
			continue
		}
		if operands > 0 && !afterFlag {
			operands--
			continue
		}
		if starts = append(starts, i); !afterFlag {
			break
		}
	}
	for _, i := range starts {
		inner := &Part{Args: args[i:]}
		if program == "xargs" || program == "parallel" {
			inner.Args = append(slices.Clip(inner.Args), more())
		}
		if strings.Contains(args[i].Text, " ") { // as in: watch 'git push'
			p.code(args[i:], at)
		}
		p.innerCall(inner, input, at)
	}
	if len(starts) == 0 && (program == "sudo" || program == "doas") && input != nil {
		p.code([]Word{*input}, at)
	}
}

func (p *parser) innerCall(part *Part, input *Word, at place) {
	if p.depth++; p.depth > maxDepth || len(p.script.Inner) > maxParts {
		p.giveUp("it has too many parts to check")
	} else {
		p.add(part, at)
		p.unwrap(part, input, at)
	}
	p.depth--
}

func (p *parser) findCommands(args []Word, input *Word) {
	for i, w := range args {
		if !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, w.Text) {
			continue
		}
		var inner []Word
		for _, w := range args[i+1:] {
			if w.Text == ";" || w.Text == "+" {
				break
			}
			w.Dynamic = w.Dynamic || w.Text == "{}"
			inner = append(inner, w)
		}
		p.innerCall(&Part{Args: inner}, input, place{})
	}
}

// shell takes in what a shell would run: its -c, or else its input. A script
// file is a program like any other.
func (p *parser) shell(args []Word, input *Word, at place) {
	args = withoutShellOptions(args)
	for i, w := range args {
		short := w.IsFlag() && !strings.HasPrefix(w.Text, "--")
		switch {
		case short && strings.Contains(w.Text, "c") || w.Text == "--command":
			if rest := slices.DeleteFunc(slices.Clone(args[i+1:]), Word.IsFlag); len(rest) > 0 {
				p.code(rest[:1], at)
			}
			return
		case w.Text == "--version" || w.Text == "--help":
			return
		}
	}
	script := slices.IndexFunc(args, func(w Word) bool { return !strings.HasPrefix(w.Text, "-") })
	fromInput := script < 0 || strings.HasPrefix(args[script].Raw, "<(") || strings.HasPrefix(args[script].Text, "/dev/") ||
		slices.ContainsFunc(args[:script], func(w Word) bool { return w.Text == "-s" })
	if fromInput && input != nil {
		p.code([]Word{*input}, at)
	} else if fromInput {
		p.script.Blind = true
	}
}

// withoutShellOptions leaves out the words that would pass for a script: the
// values of flags, as in "-euo pipefail", and flags such as +x.
func withoutShellOptions(args []Word) (rest []Word) {
	for i := 0; i < len(args); i++ {
		w := args[i]
		plus := strings.HasPrefix(w.Text, "+")
		if !plus {
			rest = append(rest, w)
		}
		if w.Text == "--rcfile" || w.Text == "--init-file" {
			i++
		} else if plus || w.IsFlag() && w.Text[1] != '-' {
			i += strings.Count(strings.ToLower(w.Text), "o")
		}
	}
	return rest
}

// code parses words as a command line. A variable in them could hold more commands.
func (p *parser) code(words []Word, at place) {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], p.script.Blind = w.Text, p.script.Blind || w.Dynamic
	}
	p.parse(strings.Join(texts, " "), at)
}

// afterGlobalFlags returns a program's arguments from its subcommand on.
func afterGlobalFlags(program string, args []Word) []Word {
	var takeValue string
	switch program {
	case "git":
		takeValue = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
	case "kubectl", "oc", "helm":
		takeValue = "-n --namespace --context --kube-context --kubeconfig --cluster --user -s --server"
	case "docker", "podman":
		takeValue = "-H --host -c --context --config -l --log-level"
	case "npm", "pnpm", "yarn":
		takeValue = "--prefix -C --dir --cwd --workspace --filter -F --registry"
	case "aws", "gcloud", "az":
		takeValue = "--profile --region --endpoint-url --output --project --account --configuration --subscription"
	case "gh":
		takeValue = "-R --repo"
	case "make", "go", "cargo":
		takeValue = "-C --directory -f --file --config"
	}
	for len(args) > 0 && args[0].IsFlag() {
		if len(args) > 1 && slices.Contains(strings.Fields(takeValue), args[0].Text) {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}
