package retry

import (
	"cmp"
	"math"
	"strings"

	"goppi/internal/model"
)

const (
	// usualLimit fits nearly every answer. Asking for the model's maximum each
	// time would let a runaway answer cost four times as much.
	usualLimit = 32000
	// modestLimit is one that old and small models accept.
	modestLimit = 8192
)

// ceiling is the output limit that must not be passed.
func (o Options) ceiling(target *model.Target) int {
	return min(cmp.Or(o.OutputLimit, math.MaxInt), cmp.Or(target.Info.Output, math.MaxInt))
}

func (o Options) firstLimit(target *model.Target, effort string) int {
	limit := usualLimit
	switch {
	case o.OutputLimit > 0:
		limit = o.OutputLimit
	case target.Info.Output == 0 && target.Provider.Protocol != model.Messages:
		return 0 // the server knows better, and only Messages insists on a number
	case target.Info.Output == 0 && target.Info.Context > 0:
		limit = min(limit, target.Info.Context/2)
	case effort == "xhigh" || effort == "max":
		limit *= 2 // thinking counts against it
	}
	if o.ThinkingBudget > 0 {
		limit = max(limit, o.ThinkingBudget+modestLimit)
	}
	return min(limit, o.ceiling(target))
}

// higherLimit returns the limit to try after an answer was cut off at limit.
func (o Options) higherLimit(target *model.Target, limit int, used model.Usage) int {
	higher := 2 * limit
	if limit == 0 {
		higher = max(2*used.Output, modestLimit)
	}
	if window := target.Info.Context; window > 0 {
		if room := window - used.Prompt(); used.Output < room-room/20 {
			higher = min(higher, room)
		} else {
			return limit // it was the window that cut it off
		}
	}
	return min(higher, o.ceiling(target))
}

// guessedTooHigh reports whether err refuses a limit that goppi had to guess.
func (o Options) guessedTooHigh(target *model.Target, err error) bool {
	return o.ceiling(target) == math.MaxInt && o.firstLimit(target, "") > modestLimit &&
		model.FaultOf(err) == model.Invalid && strings.Contains(err.Error(), "max_tokens")
}
