package model

import "testing"

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status         int
		codes, message string
		want           Fault
	}{
		{400, "", "prompt is too long: 210000 tokens > 200000 maximum", Overflow},
		{400, "", "This model's maximum context length is 8192 tokens", Overflow},
		{0, "context_length_exceeded", "", Overflow},
		{413, "", "the input length exceeds the context length", Overflow},
		{413, "request_too_large", "", BadMedia},
		{500, "", "image input is not supported - hint: you may need to provide the mmproj", BadMedia},
		{400, "", "Invalid `signature` in `thinking` block", BadThinking},
		{404, "", "Item with id 'rs_1' not found.", BadThinking},
		{400, "invalid_request_error", "Your credit balance is too low", QuotaSpent},
		{429, "", "too many image tokens a minute", RateLimited},
		{0, "overloaded_error", "Overloaded", Overloaded},
		{0, "", "something new", ServerError},
		{0, "invalid_request_error", "no", Invalid},
		{502, "", "bad gateway", ServerError},
	} {
		if got := Classify(c.status, c.codes, c.message).Fault; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestALongPromptCostsMore(t *testing.T) {
	p := Price{Input: 1, Output: 10, CacheWrite: 1.25, CacheWriteHour: 2}
	p.Long.Over, p.Long.Input, p.Long.Output = 1_000_000, 2, 1.5
	if got := p.Cost(Usage{CacheWrite: 1e6, Output: 1e6}, "1h"); got != 12 {
		t.Errorf("at the limit: %v", got)
	}
	if got := p.Cost(Usage{Input: 1e6, CacheWrite: 1e6, Output: 1e6}, ""); got != 19.5 {
		t.Errorf("over it: %v", got)
	}
}
