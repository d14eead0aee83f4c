package modeltest

import (
	"crypto/sha256"
	"slices"
)

// Roles. A tool definition is given one too, so that all parts are alike.
const (
	definition = "definition"
	system     = "system"
	user       = "user"
	assistant  = "assistant"
)

const bytesPerToken = 4

// A prompt is what the model would see, in the order in which it would see it.
// Token counts, the cache, signatures and Extends are all computed from it.
type prompt struct {
	parts  []part
	media  []medium
	tokens int // set by measure
}

// A part is a tool definition, a content block, or a whole message.
type part struct {
	role   string
	node   *node
	loaded []*node // deferred tools that the part brings into view
	// extraBytes corrects the part's size: media do not cost what they weigh.
	extraBytes int

	digest digest // set by measure
	end    int    // set by measure: tokens up to and including this part
}

// A digest identifies content.
type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:])
}

// then returns the digest of d's content followed by next's.
func (d digest) then(next digest) digest { return digestOf(append(d[:], next[:]...)) }

func (p *prompt) add(role string, n *node) { p.parts = append(p.parts, part{role: role, node: n}) }

func (p *prompt) latest() *part { return &p.parts[len(p.parts)-1] }

// offer records a tool, which function describes. A deferred one stays out of
// the prompt until it is referenced.
func (x *exchange) offer(tool, function *node, schemaKey string) {
	offered := Tool{
		Name:        function.text("name"),
		Description: function.text("description"),
		Deferred:    tool.is("defer_loading", true),
	}
	if function.has(schemaKey) {
		offered.Schema = encode(function.get(schemaKey).value)
	}
	x.Tools = append(x.Tools, offered)
	if !offered.Deferred {
		x.add(definition, tool)
	}
}

func (p *prompt) measure() {
	var buffer []byte
	for i := range p.parts {
		part := &p.parts[i]
		buffer = part.appendCanonical(buffer[:0])
		p.tokens += tokensIn(len(buffer) + part.extraBytes)
		part.digest, part.end = digestOf(buffer), p.tokens
	}
}

func tokensIn(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }

// appendCanonical writes the part in a form that is equal for equal content.
func (p *part) appendCanonical(out []byte) []byte {
	out = appendBlock(append(out, p.role...), p.node.value)
	for _, tool := range p.loaded {
		out = appendBlock(out, tool.value)
	}
	return out
}

// appendBlock leaves out what the model does not see: cache marks and members
// that only state their default. It does so in nested blocks too, but not in
// schemas and tool inputs, where the same names are data.
func appendBlock(out []byte, block any) []byte {
	members, ok := block.(object)
	if !ok {
		return appendValue(out, block)
	}
	out = append(out, '{')
	for _, key := range sortedKeys(members) {
		value := members[key]
		if value == nil || value == false || key == "cache_control" || key == "prompt_cache_breakpoint" {
			continue
		}
		out = appendText(out, key)
		if key != "content" && key != "output" {
			out = appendValue(out, value)
			continue
		}
		for _, inner := range (&node{value: block}).blocks(key) {
			out = appendBlock(out, inner.value)
		}
	}
	return append(out, '}')
}

func appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return appendText(append(out, '='), value)
	case object:
		out = append(out, '{')
		for _, key := range sortedKeys(value) {
			out = appendValue(appendText(out, key), value[key])
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for _, item := range value {
			out = appendValue(out, item)
		}
		return append(out, ']')
	}
	return append(append(out, encode(value)...), ' ')
}

// appendText ends text with a byte that UTF-8 never holds, which is much
// cheaper than escaping.
func appendText(out []byte, text string) []byte { return append(append(out, text...), 0xff) }

func sortedKeys(members object) []string {
	keys := make([]string, 0, len(members))
	for key := range members {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}
