// Package codec fixes the JSON options that goppi uses everywhere. Text from
// files, commands and models is not always valid Unicode, and one bad byte must
// not cost a request or a journal line, so bad bytes become U+FFFD.
package codec

import (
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
