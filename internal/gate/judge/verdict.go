package judge

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"goppi/internal/base/text"
	"goppi/internal/model"
)

// The kinds of send-back. They are stored in journals, so they must not change.
const (
	Discovered    = "discovered"        // found within the goal, and not fixed
	Proposed      = "proposed"          // offered, and not done
	Partial       = "partial"           // part of the goal is missing
	FalseBlocker  = "false_blocker"     // stopped for what the agent could settle
	WeakenedTests = "weakened_tests"    // tests were made to ask for less
	IdleChecks    = "irrelevant_checks" // the checks do not bear on the goal
	Other         = "other"             // the judge named none of these
)

// A Verdict is the judge's answer. Kind and Reason are set only for a send-back.
// Reason is one printable line, without the kind.
type Verdict struct {
	OK           bool
	Kind, Reason string
}

// Parse reads the {ok, reason} object that an answer ends with.
func Parse(answer string) (Verdict, error) {
	v, understood := model.ParseVerdict(answer)
	if !understood {
		return Verdict{}, fmt.Errorf("the judge gave no clear verdict: %q", text.Line(answer, 200))
	}
	if v.OK {
		return Verdict{OK: true}, nil
	}
	kind, reason := cutKind(v.Reason)
	return Verdict{Kind: kind, Reason: cmp.Or(text.Line(strings.TrimSpace(reason), 500), "the judge gave no details")}, nil
}

// cutKind takes the kind off the front of a reason, however a model dressed it:
// "**False blocker** - ..." counts.
func cutKind(reason string) (kind, rest string) {
	s := strings.TrimLeft(reason, " \t\r\n*`[(")
	for _, kind := range []string{Discovered, Proposed, Partial, FalseBlocker, WeakenedTests, IdleChecks} {
		if len(s) < len(kind) || !strings.EqualFold(strings.NewReplacer(" ", "_", "-", "_").Replace(s[:len(kind)]), kind) {
			continue
		}
		rest = s[len(kind):]
		if next, _ := utf8.DecodeRuneInString(rest); !unicode.Is(unicode.Latin, next) {
			// Marks go only up to the first word, which may be `code` or a --flag.
			rest = strings.TrimLeft(strings.TrimLeft(rest, "*`]):：.,"), " :—–")
			return kind, strings.TrimPrefix(rest, "- ")
		}
	}
	return Other, reason
}
