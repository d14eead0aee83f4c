package retry

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/env"
	"goppi/internal/model"
)

// Options are the user's choices for every request.
type Options struct {
	Effort         string
	NoThinking     bool
	ThinkingBudget int
	OutputLimit    int // never exceeded; 0 lets the caller choose
	CacheTTL       string
	NoCache        bool

	Retries int
	// The longest waits for an answer's first event and for each further one.
	// Zero picks one that suits the server.
	FirstEvent, Idle time.Duration
}

// WithEnv returns o with the defaults filled in and the environment applied.
func (o Options) WithEnv(vars env.Vars) (Options, error) {
	const defaultRetries, maxRetries = 10, 15
	o.Retries = defaultRetries
	budget := -1
	err := errors.Join(
		vars.Count("CLAUDE_CODE_MAX_RETRIES", &o.Retries),
		vars.Count("CLAUDE_CODE_MAX_OUTPUT_TOKENS", &o.OutputLimit),
		vars.Count("MAX_THINKING_TOKENS", &budget),
		vars.Millis("API_TIMEOUT_MS", &o.FirstEvent),
		vars.Millis("CLAUDE_STREAM_IDLE_TIMEOUT_MS", &o.Idle),
	)
	o.Retries = min(o.Retries, maxRetries)
	o.NoCache = vars.On("DISABLE_PROMPT_CACHING")
	if budget >= 0 {
		o.ThinkingBudget, o.NoThinking = budget, budget == 0
	}
	if _, level := vars.First("CLAUDE_CODE_EFFORT_LEVEL"); level != "" {
		o.Effort = level
	}
	if o.Effort = strings.ToLower(o.Effort); o.Effort == "auto" {
		o.Effort = ""
	}
	if o.Effort != "" && !slices.Contains(model.Efforts(), o.Effort) {
		err = errors.Join(err, fmt.Errorf("effort %q: want one of %s", o.Effort, strings.Join(model.Efforts(), ", ")))
	}
	if !slices.Contains([]string{"", "5m", "1h"}, o.CacheTTL) {
		err = errors.Join(err, fmt.Errorf("promptCacheTtl %q: want 5m or 1h", o.CacheTTL))
	}
	return o, err
}
