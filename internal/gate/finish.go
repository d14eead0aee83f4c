package gate

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/store/receipt"
	"goppi/internal/tool"
)

//go:embed finish.md
var finishDescription string

// FinishName is the name of the tool.
const FinishName = "Finish"

// A Claim is how the model says that its work ends. State is "" if it just stopped.
type Claim struct {
	State   string   `json:"state"`
	Summary string   `json:"summary"`
	Checks  []string `json:"checks,omitempty"`
	Needs   string   `json:"needs,omitempty"`
	Tried   []string `json:"tried,omitempty"`
	Outside bool     `json:"-"` // of another agent, which has no Finish
}

func (c Claim) closing() string {
	if c.State != receipt.Blocked {
		return c.Summary
	}
	return c.Summary + "\nNeeds: " + c.Needs + "\nTried: " + strings.Join(c.Tried, "; ")
}

// Finish returns the tool, whose result's Data is a Claim. It does not judge
// the claim: that waits until all calls of the answer are done.
func Finish() *tool.Tool {
	return &tool.Tool{
		Name:        FinishName,
		Description: finishDescription,
		Schema: `{"type":"object","properties":{"state":{"type":"string","enum":["verified","blocked"]},"summary":{"type":"string"},
			"checks":{"type":"array","items":{"type":"string"},"maxItems":10},"needs":{"type":"string"},"tried":{"type":"array","items":{"type":"string"}}},
			"required":["state","summary"],"additionalProperties":false}`,
		Prepare: tool.Typed(func(c Claim) (tool.Action, error) {
			switch c.Tried = slices.DeleteFunc(c.Tried, text.Blank); {
			case text.Blank(c.Summary):
				return tool.Action{}, errors.New("the summary is empty; it is the answer that the user gets")
			case c.State == receipt.Blocked && (text.Blank(c.Needs) || len(c.Tried) == 0):
				return tool.Action{}, errors.New("blocked takes both needs (what only the user can give) and tried (what you did first)")
			}
			return tool.Action{Run: func(context.Context) (tool.Result, error) {
				result := tool.Textf("Received. You will hear if it is not accepted.")
				result.Data = c
				return result, nil
			}}, nil
		}),
	}
}
