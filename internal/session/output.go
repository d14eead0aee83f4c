package session

import (
	"context"
	"fmt"

	"goppi/internal/base/codec"
	"goppi/internal/tool"
)

const (
	outputToolName = "StructuredOutput"
	outputTries    = 5
	outputReminder = "The user needs the answer as data. Call " + outputToolName + " with it now."
)

// outputTool returns the tool whose input is the turn's structured output.
func outputTool(schema codec.Raw) (*tool.Tool, error) {
	var root map[string]codec.Raw
	if err := codec.Decode(schema, &root); err != nil {
		return nil, fmt.Errorf("the output schema is not valid: %w", codec.Explain(err))
	}
	// A tool's input must be a plain object, so any other schema goes inside one.
	wrapped := string(root["type"]) != `"object"` || root["anyOf"] != nil || root["oneOf"] != nil || root["allOf"] != nil
	if wrapped {
		outer := map[string]any{"type": "object", "properties": map[string]any{"value": root}, "required": []string{"value"}}
		for _, name := range []string{"$schema", "$defs", "definitions"} { // references start from the root
			if value, ok := root[name]; ok {
				outer[name] = value
				delete(root, name)
			}
		}
		schema = codec.Encode(outer)
	}
	t := &tool.Tool{
		Name:        outputToolName,
		Description: "Give your final answer as data. Call this once, when the work is done; it ends your turn.",
		Schema:      string(schema),
		Prepare: func(input codec.Raw) (tool.Action, error) {
			if wrapped {
				var outer map[string]codec.Raw
				if err := codec.Decode(input, &outer); err != nil {
					return tool.Action{}, err
				}
				input = outer["value"]
			}
			return tool.Action{Run: func(context.Context) (tool.Result, error) {
				result := tool.Textf("Recorded.")
				result.Data = input
				return result, nil
			}}, nil
		},
	}
	if err := t.Compile(); err != nil {
		return nil, fmt.Errorf("the output schema is not valid: %w", err)
	}
	return t, nil
}
