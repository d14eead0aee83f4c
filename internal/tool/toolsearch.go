package tool

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"

	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

//go:embed toolsearch.md
var toolSearchDescription string

// Search returns ToolSearch, which loads those of tools that are deferred.
func Search(tools []*Tool) *Tool {
	type input struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}
	deferred := Deferred(tools)
	return &Tool{
		Name:        "ToolSearch",
		Description: toolSearchDescription,
		Schema:      `{"type":"object","properties":{"query":{"type":"string"},"max_results":{"type":"integer","minimum":1}},"required":["query"],"additionalProperties":false}`,
		Prepare: Typed(func(in input) (Action, error) {
			return Action{Effects: permission.Effects{ReadOnly: true}, Run: func(context.Context) (Result, error) {
				matches := match(deferred, in.Query, cmp.Or(in.MaxResults, 5))
				var result Result
				for _, t := range matches {
					result.Content = append(result.Content, model.Block{Type: model.TypeToolReference, ToolName: t.Name, Spec: new(t.Spec())})
				}
				if len(matches) == 0 {
					result = Textf("Nothing to load matches. The tools that can be loaded: %s", strings.Join(Names(deferred), ", "))
				}
				result.Data = map[string]any{"matches": Names(matches), "query": in.Query, "total_deferred_tools": len(deferred)}
				return result, nil
			}}, nil
		}),
	}
}

// Deferred returns the tools that wait behind ToolSearch.
func Deferred(tools []*Tool) []*Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return !t.Deferred })
}

func match(tools []*Tool, query string, limit int) []*Tool {
	names, exact := strings.CutPrefix(strings.TrimSpace(query), "select:")
	words := strings.FieldsFunc(strings.ToLower(names), func(r rune) bool { return r == ',' || r == ' ' })
	scores := map[*Tool]int{}
	for _, t := range tools {
		name, description := strings.ToLower(t.Name), strings.ToLower(t.Description)
		for _, word := range words {
			switch {
			case word == name:
				scores[t] += 10
			case exact:
			case strings.Contains(name, word):
				scores[t] += 3
			case strings.Contains(description, word):
				scores[t]++
			}
		}
	}
	matches := slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(matches, func(a, b *Tool) int { return scores[b] - scores[a] })
	if exact {
		return matches
	}
	return matches[:min(len(matches), limit)]
}
