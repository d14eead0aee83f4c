package modeltest

import (
	"strings"
	"testing"
	"time"
)

func TestMessagesCache(t *testing.T) {
	long := strings.Repeat("word ", 500)
	longTool := with(readDef, `"description":"`+long+`"`)
	prompt := func(blocks ...string) string {
		return tools(with(longTool, marked), lateDef) + `,"system":` + list(with(text(long), marked)) + "," + history(blocks...)
	}
	opening := prompt(from(user, with(text(long), marked)))
	// grown moves the last mark to the end of a longer history.
	grown := func(messages ...string) string {
		return prompt(append([]string{from(user, text(long))}, messages...)...) + "," + marked
	}
	// written is what a request writes to an empty cache.
	written := func(changes string) int {
		server := start(t, saying(Reply{Text: "ok"}))
		ask(t, server, Messages, changes)
		return server.Requests()[0].Usage.CacheWrite
	}
	toolsOnly := written(tools(with(longTool, marked)))
	withSystem, everything := written(prompt(hi)), written(opening)
	if toolsOnly == 0 || withSystem <= toolsOnly || everything <= withSystem {
		t.Fatalf("prefixes of %d, %d and %d tokens do not grow", toolsOnly, withSystem, everything)
	}
	if short := written(marked); short != 0 {
		t.Errorf("a short prompt wrote %d tokens", short)
	}

	calls := from(assistant, numbered(30, strings.Replace(use, `"a"`, `"a#"`, 1)))
	results := from(user, numbered(30, strings.Replace(result, `"a"`, `"a#"`, 1)))
	for _, test := range []struct {
		name, next string
		read       int
	}{
		{"repeated", opening, everything},
		{"19 positions on", grown(numbered(19, hi)), everything},
		{"20 positions on", grown(numbered(20, hi)), withSystem},
		{"30 parallel calls on", grown(calls, results), everything},
		{"deferred tool edited", strings.Replace(opening, "late", "later", 1), everything},
		{"no marks", strings.ReplaceAll(opening, ","+marked, ""), 0},
		{"tool edited", strings.Replace(opening, `"read"`, `"view"`, 1), 0},
		{"other model", opening + `,"model":"claude-opus-5-6"`, 0},
		{"system edited", strings.Replace(opening, `"system":[`, `"system":[`+text("Today.")+",", 1), toolsOnly},
		{"speed changed", opening + `,"speed":"fast"`, toolsOnly},
		{"web search added", strings.Replace(opening, lateDef, `{"type":"web_search_20250305","name":"web_search"}`, 1), toolsOnly},
		{"effort changed", opening + `,"output_config":{"effort":"low"}`, withSystem},
		{"thinking changed", opening + `,"thinking":{"type":"adaptive"}`, withSystem},
		{"tool choice changed", opening + `,"tool_choice":{"type":"none"}`, withSystem},
		{"first image added", grown(from(user, imageBlock("image/png", pngData(t, 1)))), withSystem},
	} {
		t.Run(test.name, func(t *testing.T) {
			server := start(t, saying(Reply{Text: "ok"}))
			ask(t, server, Messages, opening)
			ask(t, server, Messages, test.next)
			counted := parse(t, countedTokens(t, server, server.Requests()[1].Body)).number("input_tokens")
			if usage := server.Requests()[1].Usage; usage.CacheRead != test.read || usage.prompt() != counted {
				t.Errorf("usage = %+v, want %d read of %d", usage, test.read, counted)
			}
		})
	}
}

func countedTokens(t *testing.T, server *Server, body []byte) string {
	return readAll(t, do(t, "POST", server.URL+"/v1/messages/count_tokens?beta=true", nil, strings.NewReader(string(body))))
}

func TestCacheEntriesExpire(t *testing.T) {
	prefixes := []prefix{{digest{1}, 1000, time.Hour}, {digest{2}, 1500, 5 * time.Minute}}
	plan, now := cachePlan{reads: prefixes, writes: prefixes}, time.Now()
	var c cache
	if usage, hour := c.account(plan, 1600, now); usage != (Usage{Input: 100, CacheWrite: 1500}) || hour != 1000 {
		t.Errorf("at first, usage = %+v with %d for an hour", usage, hour)
	}
	c.store(plan, now)
	if usage, hour := c.account(plan, 1600, now.Add(6*time.Minute)); usage != (Usage{Input: 100, CacheWrite: 500, CacheRead: 1000}) || hour != 0 {
		t.Errorf("after six minutes, usage = %+v with %d for an hour", usage, hour)
	}
}

func TestAutomaticCacheReadsTheCommonPrefix(t *testing.T) {
	server := start(t, saying(Reply{Text: "ok"}))
	for _, changes := range []string{history(hi), history(hi, hello, hi), history(hi, hello, from(user, text("other"))), history(note, hi)} {
		ask(t, server, Chat, changes)
	}
	r := server.Requests()
	if r[1].Usage.CacheRead != r[0].Usage.Input || r[2].Usage.CacheRead <= r[1].Usage.CacheRead || r[2].Usage.Input == 0 || r[3].Usage.CacheRead != 0 {
		t.Errorf("usage = %+v, %+v, %+v, %+v", r[0].Usage, r[1].Usage, r[2].Usage, r[3].Usage)
	}
}
