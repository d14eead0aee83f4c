package modeltest

import (
	"sync"
	"time"
)

// A cache remembers prefixes of prompts.
type cache struct {
	mu      sync.Mutex
	expires map[digest]time.Time
}

// A prefix is a prompt up to the end of some part.
type prefix struct {
	digest digest
	tokens int
	ttl    time.Duration // of a prefix that is written
}

// A cachePlan holds the prefixes that a request looks for and those it leaves.
type cachePlan struct {
	reads      []prefix
	writes     []prefix // shortest first
	freeWrites bool     // the service does not tell writes from other input
}

// account splits a prompt's tokens into read, written and neither. It also
// returns how many of the written ones are kept for an hour.
func (c *cache) account(plan cachePlan, tokens int, now time.Time) (usage Usage, hourWrite int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range plan.reads {
		if now.Before(c.expires[p.digest]) {
			usage.CacheRead = max(usage.CacheRead, p.tokens)
		}
	}
	for _, p := range plan.writes {
		if plan.freeWrites || p.tokens <= usage.CacheRead {
			continue
		}
		usage.CacheWrite = p.tokens - usage.CacheRead
		if p.ttl == time.Hour {
			hourWrite = usage.CacheWrite
		}
	}
	usage.Input = tokens - usage.CacheRead - usage.CacheWrite
	return usage, hourWrite
}

func (c *cache) store(plan cachePlan, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expires == nil {
		c.expires = map[digest]time.Time{}
	}
	for _, p := range plan.writes {
		c.expires[p.digest] = now.Add(p.ttl)
	}
}

// automaticCachePlan caches every prefix, as OpenAI and most compatible servers do.
func automaticCachePlan(x *exchange) cachePlan {
	plan, minimum := cachePlan{freeWrites: true}, 0
	if x.from("gpt") {
		plan.freeWrites, minimum = false, gptMinCache
	}
	chain := digestOf(encode([]string{x.Model, x.Effort, x.body.text("prompt_cache_key")}))
	for _, part := range x.parts {
		chain = chain.then(part.digest)
		if part.end >= minimum {
			plan.writes = append(plan.writes, prefix{chain, part.end, 30 * time.Minute})
		}
	}
	plan.reads = plan.writes
	return plan
}
