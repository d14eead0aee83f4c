// Package codec fixes the JSON options that goppi uses everywhere. Text from
// files, commands and models is not always valid Unicode, and one bad byte must
// not cost a request or a journal line, so bad bytes become U+FFFD.
package codec

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is a JSON value that is passed on without being decoded.
type Raw = jsontext.Value

var options = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	json.Deterministic(true), // a map in random order would break the prompt cache
)

// Encode returns v as compact JSON. It panics on a value that has no JSON
// form, which only a programming error can produce.
func Encode(v any) []byte {
	data, err := json.Marshal(v, options)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode parses data into v, ignoring members that v lacks.
func Decode(data []byte, v any) error {
	return json.Unmarshal(data, v, options)
}

// DecodeStrict parses what a person wrote. It refuses members that v lacks,
// and its errors speak of the data and not of Go's types.
func DecodeStrict(data []byte, v any) error {
	return Explain(json.Unmarshal(data, v, options, json.RejectUnknownMembers(true)))
}

// Explain rewords an error of Decode for the person who wrote the data.
func Explain(err error) error {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	where := strings.Join(Where(err), ".")
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("unknown key %q", where)
	}
	if mismatch.GoType == nil {
		return err
	}
	want := "an object"
	switch mismatch.GoType.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Int, reflect.Int64:
		want = "a whole number"
	case reflect.Float64:
		want = "a number"
	case reflect.Slice:
		want = "a list"
	}
	return fmt.Errorf("%s must be %s", cmp.Or(where, "the value"), want)
}

// Where returns the keys and indexes that lead to the value that an error of
// Decode is about.
func Where(err error) []string {
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		return slices.Collect(mismatch.JSONPointer.Tokens())
	}
	return nil
}
