// Package settings reads the settings files and merges them into one value.
package settings

import (
	"fmt"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/model/provider"
)

// Settings holds the keys that goppi acts on. Others are left alone.
type Settings struct {
	Model          string          `json:"model"`
	FallbackModel  List            `json:"fallbackModel"`
	EffortLevel    string          `json:"effortLevel"`
	Thinking       *bool           `json:"alwaysThinkingEnabled"`
	PromptCacheTTL string          `json:"promptCacheTtl"`
	OutputMaxChars int             `json:"bashOutputMaxChars"`
	Verbose        bool            `json:"verbose"`
	Env            map[string]Text `json:"env"`
	Permissions    Permissions     `json:"permissions"`
	Goppi          Goppi           `json:"goppi"`
}

// Permissions is the key of that name.
type Permissions struct {
	Allow                 []string `json:"allow"`
	Ask                   []string `json:"ask"`
	Deny                  []string `json:"deny"`
	AdditionalDirectories []string `json:"additionalDirectories"`
	DefaultMode           string   `json:"defaultMode"`
}

// Goppi holds the keys that Claude Code does not have.
type Goppi struct {
	provider.Catalogue `json:",embed"`
	// Model outranks the shared key, which Claude Code must understand too.
	Model string `json:"model"`
}

// A List is a list of names, which may also be written as one string with commas.
type List []string

// UnmarshalJSON accepts both forms.
func (l *List) UnmarshalJSON(data []byte) error {
	var joined string
	if codec.Decode(data, &joined) != nil {
		return codec.Decode(data, (*[]string)(l))
	}
	*l = strings.FieldsFunc(joined, func(r rune) bool { return r == ',' || r == ' ' })
	return nil
}

// Text is a string, which may also be written as a number or a boolean.
type Text string

// UnmarshalJSON accepts all three.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch codec.Raw(data).Kind() {
	case '{', '[':
		return fmt.Errorf("%s is not text", data)
	case '"', 'n':
		return codec.Decode(data, (*string)(t))
	}
	*t = Text(data)
	return nil
}
