package cli

import (
	"strings"

	"github.com/spf13/pflag"
)

// flags are the root command's, under Claude Code's names.
type flags struct {
	sourceFlags
	checkFlags
	goal string

	print, verbose, version     bool
	outputFormat, schema        string
	maxTurns                    int
	maxBudget                   float64
	model, effort               string
	fallbacks                   []string
	tools                       []string
	init, initOnly, maintenance bool

	continueLatest, fork, unsaved bool
	resume, sessionID, name       string
}

func (f *flags) declare(set *pflag.FlagSet) {
	set.BoolVarP(&f.print, "print", "p", false, "do the task, print the answer and exit")
	set.StringVar(&f.outputFormat, "output-format", "text", "`format`: text, json or stream-json")
	set.BoolVar(&f.verbose, "verbose", false, "with json, print every message and not only the result")
	set.StringVar(&f.schema, "json-schema", "", "answer with JSON that fits this `schema`")
	set.IntVar(&f.maxTurns, "max-turns", 0, "stop after `n` answers from the model")
	set.Float64Var(&f.maxBudget, "max-budget-usd", 0, "stop once this many `dollars` are spent")

	set.StringVar(&f.goal, "goal", "", "work until this `text` is verified, or blocked")
	f.checkFlags.declare(set)

	set.StringVar(&f.model, "model", "", "`model`: an id, an alias such as sonnet, or provider/model")
	set.StringSliceVar(&f.fallbacks, "fallback-model", nil, "up to three `models`, with commas, for when that one is unavailable")
	set.StringVar(&f.effort, "effort", "", "`level`: low, medium, high, xhigh or max")

	set.BoolVarP(&f.continueLatest, "continue", "c", false, "go on with this folder's latest session")
	set.StringVarP(&f.resume, "resume", "r", "", "go on with the `session` of this id or name")
	set.BoolVar(&f.fork, "fork-session", false, "with --continue or --resume, go on in a copy")
	set.StringVar(&f.sessionID, "session-id", "", "give the new session this `uuid`")
	set.StringVarP(&f.name, "name", "n", "", "give the session this `name`")
	set.BoolVar(&f.unsaved, "no-session-persistence", false, "do not save the session")

	f.sourceFlags.declare(set)
	set.StringArrayVar(&f.tools, "tools", nil, "the only `tools...` that exist; \"\" for none")
	set.BoolVar(&f.init, "init", false, "run the Setup hooks for init first")
	set.BoolVar(&f.initOnly, "init-only", false, "run those and the SessionStart hooks, and exit")
	set.BoolVar(&f.maintenance, "maintenance", false, "run the Setup hooks for maintenance first")

	set.String("system-prompt", "", "use this `text` as the system prompt")
	set.String("system-prompt-file", "", "the same, from a `file`")
	set.String("append-system-prompt", "", "add this `text` to the system prompt")
	set.String("append-system-prompt-file", "", "the same, from a `file`")
	set.BoolVarP(&f.version, "version", "v", false, "print the version")
}

// checkFlags name the user's checks.
type checkFlags struct{ checks, noWorse []string }

func (f *checkFlags) declare(set *pflag.FlagSet) {
	set.StringArrayVar(&f.checks, "check", nil, "a `command` that must pass before the work ends; repeatable")
	set.StringArrayVar(&f.noWorse, "check-no-worse", nil, "a `command` that must gain no failure; repeatable")
}

func normalize(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.Replace(name, "allowed-tools", "allowedTools", 1))
}

// spread rewrites "--allowedTools Bash Grep" as the flag twice, since pflag
// gives a flag one value and Claude Code gives a list all the words that follow.
func spread(set *pflag.FlagSet, args []string) []string {
	out := []string{} // not nil, which cobra takes to mean os.Args
	list := ""        // the flag that further words belong to
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return append(out, args[i:]...)
		}
		if !strings.HasPrefix(arg, "-") || arg == "-" {
			if list != "" {
				out = append(out, list)
			}
			out = append(out, arg)
			continue
		}
		out, list = append(out, arg), ""
		flag := set.Lookup(strings.TrimPrefix(arg, "--"))
		if !strings.HasPrefix(arg, "--") {
			flag = set.ShorthandLookup(arg[len(arg)-1:])
		}
		if flag == nil || flag.NoOptDefVal != "" {
			continue
		}
		isList := flag.Value.Type() == "stringArray" && strings.Contains(flag.Usage, "...`")
		// pflag would take a flag that follows for the missing value.
		if i+1 == len(args) || (isList || flag.Name == "resume") && strings.HasPrefix(args[i+1], "-") {
			return out
		}
		if i++; isList {
			list = arg
		}
		out = append(out, args[i])
	}
	return out
}

// splitTools cuts lists of tools at commas and spaces outside parentheses.
func splitTools(lists []string) []string {
	tools := []string{}
	for _, list := range lists {
		depth, start := 0, 0
		for i, r := range list + "," {
			switch {
			case r == '(':
				depth++
			case r == ')':
				depth--
			case i == len(list) || depth <= 0 && strings.ContainsRune(", \t\r\n", r):
				if i > start {
					tools = append(tools, list[start:i])
				}
				start = i + 1
			}
		}
	}
	return tools
}
