package settings

import (
	"encoding/json"
	"testing"
)

func TestAChangeKeepsTheRestOfTheFile(t *testing.T) {
	key := []string{"permissions", "allow"}
	add, drop := Change{Key: key, Add: []string{"b", "a"}}, Change{Key: key, Remove: []string{"a"}}
	for _, c := range []struct {
		change        Change
		before, after string
	}{
		{add, "", "{\n  \"permissions\": {\n    \"allow\": [\n      \"b\",\n      \"a\"\n    ]\n  }\n}\n"},
		{add, `{"z":1e3,"permissions":{"allow":["a"]}}`, `{"z":1e3,"permissions":{"allow":["a", "b"]}}`},
		{add, `{"permissions": {"allow": ["a",],},}`, `{"permissions": {"allow": ["a", "b",],},}`},
		{
			add, "\uFEFF{\r\n\t\"é\": 1 // one\r\n}",
			"\uFEFF{\r\n\t\"é\": 1, // one\r\n\t\"permissions\": {\r\n\t\t\"allow\": [\r\n\t\t\t\"b\",\r\n\t\t\t\"a\"\r\n\t\t]\r\n\t}\r\n}",
		},
		{add, "{\"permissions\": {\"allow\": [\n    \"a\" // why\n]}}", "{\"permissions\": {\"allow\": [\n    \"a\", // why\n    \"b\"\n]}}"},
		{drop, "{\"permissions\": {\"allow\": [\n  \"b\", // why\n  \"a\"\n]}}", "{\"permissions\": {\"allow\": [\n  \"b\" // why\n]}}"},
		{drop, `{"permissions": {"allow": ["a", "b"]}}`, `{"permissions": {"allow": [ "b"]}}`},
		{Change{Key: []string{"model"}, Value: "x"}, `{"model": /* c */ "y"}`, `{"model": /* c */ "x"}`},
	} {
		after, err := c.change.apply([]byte(c.before))
		if err != nil || string(after) != c.after {
			t.Errorf("%q became %q (%v), want %q", c.before, after, err, c.after)
		}
		if json.Valid([]byte(c.before)) && !json.Valid(after) {
			t.Errorf("%q is no longer strict JSON", after)
		}
	}
}
