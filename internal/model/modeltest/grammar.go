package modeltest

import (
	"slices"
	"strings"
)

const (
	boundKeywords    words = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength maxItems"
	standardKeywords words = `$schema $id $ref $defs $comment definitions type title description default examples
		enum const format pattern properties required additionalProperties items minItems anyOf allOf oneOf`
)

// A grammar is what the service compiles from all the strict schemas of a
// request. It takes only part of JSON Schema, and only so much of it.
type grammar struct {
	standardOnly     bool
	optional, unions int // parameters
}

func (g *grammar) add(root *node) *Error { return g.walk(root, root, nil) }

// walk visits a schema, which the references in trail led to.
func (g *grammar) walk(root, schema *node, trail []string) *Error {
	if failure := g.checkKeywords(schema); failure != nil {
		return failure
	}
	if ref := schema.text("$ref"); ref != "" {
		if slices.Contains(trail, ref) {
			return refuse(root, "Circular reference detected in schema definitions: recursive schemas are not supported")
		}
		target := root
		for _, key := range strings.Split(ref, "/")[1:] {
			target = target.get(key)
		}
		return g.walk(root, target, append(trail, ref))
	}
	children := slices.Concat(schema.get("anyOf").items(), schema.get("allOf").items(), schema.get("oneOf").items())
	if schema.has("items") {
		children = append(children, schema.get("items"))
	}
	properties, required := schema.get("properties"), schema.get("required").items()
	for _, name := range sortedKeys(properties.members()) {
		property := properties.get(name)
		if !slices.ContainsFunc(required, func(n *node) bool { return n.value == name }) {
			g.optional++
		}
		if property.has("anyOf") || len(property.get("type").items()) > 1 {
			g.unions++
		}
		children = append(children, property)
	}
	return first(children, func(child *node) *Error { return g.walk(root, child, trail) })
}

func (g *grammar) checkKeywords(schema *node) *Error {
	for _, key := range sortedKeys(schema.members()) {
		if boundKeywords.has(key) || g.standardOnly && !standardKeywords.has(key) {
			return refuse(schema, "For '%s' type, property '%s' is not supported", schema.kind(), key)
		}
	}
	switch {
	case schema.number("minItems") > 1:
		return refuse(schema, "For 'array' type, 'minItems' values other than 0 or 1 are not supported")
	case schema.kind() == "object" && !schema.is("additionalProperties", false):
		return refuse(schema, "For 'object' type, 'additionalProperties' must be explicitly set to false")
	}
	return nil
}
