package modeltest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An object is a JSON object.
type object = map[string]any

// A node is a value in a request that knows where it stands, so that a refusal
// can name the place. Asking for what is absent, or of another type, gives zero.
type node struct {
	value  any
	parent *node
	key    string // in an object
	index  int    // in an array, when key is empty
}

func (n *node) get(key string) *node {
	return &node{value: n.members()[key], parent: n, key: key}
}

func (n *node) members() object {
	members, _ := n.value.(object)
	return members
}

func (n *node) items() []*node {
	values, _ := n.value.([]any)
	items := make([]*node, len(values))
	for i, value := range values {
		items[i] = &node{value: value, parent: n, index: i}
	}
	return items
}

func (n *node) has(key string) bool { return n.members()[key] != nil }

func (n *node) text(key string) string {
	text, _ := n.members()[key].(string)
	return text
}

func (n *node) number(key string) int {
	number, _ := n.members()[key].(float64)
	return int(number)
}

// is reports whether a member is present with the given truth value.
func (n *node) is(key string, want bool) bool { return n.members()[key] == want }

func (n *node) kind() string { return n.text("type") }

// blocks returns a member that holds content blocks. In every protocol a
// string is short for one text block.
func (n *node) blocks(key string) []*node {
	content := n.get(key)
	if text, ok := content.value.(string); ok && text != "" {
		return []*node{{value: textBlock(text), parent: content}}
	}
	return content.items()
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

// path names the node as Anthropic does: messages.1.content.
func (n *node) path() string { return n.spell("%s.%d") }

// param names the node as OpenAI does: messages[1].content.
func (n *node) param() string { return n.spell("%s[%d]") }

func (n *node) spell(indexFormat string) string {
	switch {
	case n.parent == nil:
		return ""
	case n.key == "":
		return fmt.Sprintf(indexFormat, n.parent.spell(indexFormat), n.index)
	}
	return strings.TrimPrefix(n.parent.spell(indexFormat)+"."+n.key, ".")
}

// words is a set of names, separated by spaces.
type words string

func (w words) has(name string) bool {
	for word := range strings.FieldsSeq(string(w)) {
		if word == name {
			return true
		}
	}
	return false
}

// missing returns the first required member that n lacks, or nil.
func (n *node) missing(required words) *node {
	for key := range strings.FieldsSeq(string(required)) {
		if !n.has(key) {
			return n.get(key)
		}
	}
	return nil
}

// stray returns the first member, by name, that is in neither set, or nil.
func (n *node) stray(required, optional words) *node {
	var strays []string
	for key := range n.members() {
		if !required.has(key) && !optional.has(key) {
			strays = append(strays, key)
		}
	}
	if strays == nil {
		return nil
	}
	return n.get(slices.Min(strays))
}

// first returns the first failure that rule finds among items.
func first[T any](items []T, rule func(T) *Error) *Error {
	for _, item := range items {
		if failure := rule(item); failure != nil {
			return failure
		}
	}
	return nil
}

// firstOf applies rules in order, so that each can rely on those before it.
func firstOf(rules ...func() *Error) *Error {
	return first(rules, func(rule func() *Error) *Error { return rule() })
}

// encode returns v as JSON. It panics if v has no JSON form.
func encode(v any) []byte {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}
