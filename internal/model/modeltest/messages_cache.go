package modeltest

import (
	"time"
)

const (
	maxMarks = 4
	lookBack = 20 // positions
)

// A mark is a cache_control member, with the part that it closes.
type mark struct {
	node *node
	part int
}

func (m mark) ttl() time.Duration {
	if m.node.text("ttl") == "1h" {
		return time.Hour
	}
	return 5 * time.Minute
}

// marks returns a request's marks in prompt order.
func marks(x *exchange) []mark {
	var found []mark
	note := func(n *node, part int) {
		if n.has("cache_control") {
			found = append(found, mark{n.get("cache_control"), part})
		}
	}
	for i, part := range x.parts {
		for _, inner := range part.node.get("content").items() {
			note(inner, i)
		}
		note(part.node, i)
	}
	if len(x.parts) > 0 {
		note(x.body, len(x.parts)-1)
	}
	return found
}

func (r messagesRules) checkMarks() *Error {
	marks := marks(r.exchange)
	if len(marks) > maxMarks {
		return invalid("A maximum of %d blocks with cache_control may be provided. Found %d.", maxMarks, len(marks))
	}
	for i, m := range marks {
		if failure := checkFields(m.node, "type", "ttl scope"); failure != nil {
			return failure
		}
		switch ttl := m.node.text("ttl"); {
		case m.node.kind() != "ephemeral":
			return refuse(m.node.get("type"), "Input should be 'ephemeral'")
		case ttl != "" && ttl != "5m" && ttl != "1h":
			return refuse(m.node.get("ttl"), "Input should be '5m' or '1h'")
		case i > 0 && m.ttl() > marks[i-1].ttl():
			return refuse(m.node.get("ttl"), "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.")
		}
	}
	return nil
}

func (messages) cachePlan(x *exchange) cachePlan {
	var plan cachePlan
	prefixes, positions := messagesPrefixes(x)
	for _, m := range marks(x) {
		marked := prefixes[m.part]
		if marked.tokens < findClaude(x.Model).minCache {
			continue
		}
		marked.ttl = m.ttl()
		plan.writes = append(plan.writes, marked)
		for i := m.part; i >= 0 && positions[m.part]-positions[i] < lookBack; i-- {
			plan.reads = append(plan.reads, prefixes[i])
		}
	}
	return plan
}

// messagesPrefixes returns the prefix that ends with each part, and the part's
// position for the look-back. Parameters join the chain where they start to count.
func messagesPrefixes(x *exchange) (prefixes []prefix, positions []int) {
	setting := func(values ...any) digest { return digestOf(encode(values)) }
	beforeSystem := setting(x.body.text("speed"))
	beforeMessages := setting(x.body.get("tool_choice").value, x.body.get("thinking").value, x.Effort, len(x.images()) > 0)

	chain, position := setting(x.Model), 0
	inTools, inMessages, previousKind := true, false, ""
	for _, part := range x.parts {
		if inTools && part.role != definition {
			inTools, chain = false, chain.then(beforeSystem)
		}
		if !inMessages && (part.role == user || part.role == assistant) {
			inMessages, chain = true, chain.then(beforeMessages)
		}
		chain = chain.then(part.digest)
		kind := part.node.kind()
		if kind != previousKind || kind != "tool_use" && kind != "tool_result" {
			position++
		}
		previousKind = kind
		prefixes, positions = append(prefixes, prefix{digest: chain, tokens: part.end}), append(positions, position)
	}
	return prefixes, positions
}
