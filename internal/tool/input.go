package tool

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
)

// Compile checks the tool's schema. Validating does so too, when first needed.
func (t *Tool) Compile() error {
	t.compile.Do(func() {
		var schema jsonschema.Schema
		if t.broken = schema.UnmarshalJSON([]byte(t.Schema)); t.broken == nil {
			schema.Schema = dialect(schema.Schema)
			t.compiled, t.broken = schema.Resolve(nil)
		}
	})
	return t.broken
}

// dialect maps the many spellings of $schema onto the two that the validator knows.
func dialect(declared string) string {
	if strings.Contains(declared, "draft-0") {
		return "http://json-schema.org/draft-07/schema#"
	}
	return ""
}

// validate returns input, mended where the intent is plain, if it fits the schema.
func (t *Tool) validate(input codec.Raw) (codec.Raw, error) {
	if err := t.Compile(); err != nil {
		return nil, err
	}
	schema := t.compiled.Schema()
	input = coerce(input, schema)
	var value map[string]any
	if err := codec.Decode(input, &value); err != nil {
		return nil, err
	}
	if err := t.compiled.Validate(value); err != nil {
		cause := strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error())
		return nil, fmt.Errorf("%s. %s takes: %s", text.Line(cause, 500), t.Name, strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "))
	}
	return input, nil
}

// coerce mends two habits of models: JSON wrapped in a string where the schema
// wants no string, and null for an input that they meant to leave out. It works
// on the text so that large numbers keep their digits.
func coerce(value codec.Raw, schema *jsonschema.Schema) codec.Raw {
	if schema == nil {
		return value
	}
	if inner := ""; value.Kind() == '"' && !allows(schema, "string") && codec.Decode(value, &inner) == nil {
		if unwrapped := codec.Raw(strings.TrimSpace(inner)); unwrapped.IsValid() {
			value = unwrapped
		}
	}
	var members map[string]codec.Raw
	var items []codec.Raw
	var mended any
	switch {
	case value.Kind() == '{' && codec.Decode(value, &members) == nil:
		for name, member := range members {
			property := schema.Properties[name]
			members[name] = coerce(member, property)
			if member.Kind() == 'n' && property != nil && !allows(property, "null") && !slices.Contains(schema.Required, name) {
				delete(members, name)
			}
			if !bytes.Equal(members[name], member) {
				mended = members
			}
		}
	case value.Kind() == '[' && codec.Decode(value, &items) == nil:
		for i, item := range items {
			if items[i] = coerce(item, schema.Items); !bytes.Equal(items[i], item) {
				mended = items
			}
		}
	}
	if mended == nil {
		return value
	}
	return codec.Encode(mended)
}

func allows(schema *jsonschema.Schema, kind string) bool {
	return schema.Type == kind || slices.Contains(schema.Types, kind) || schema.Type == "" && schema.Types == nil
}
