package print

import (
	"github.com/google/uuid"

	"goppi/internal/model"
	"goppi/internal/session"
)

// ending returns the last messages of a turn; the very last is its result.
func (s *stream) ending(r *session.Result) []message {
	result := object{
		"is_error": r.Ending.Failed(), "terminal_reason": r.Ending,
		"duration_ms": r.Duration.Milliseconds(), "duration_api_ms": r.APITime.Milliseconds(),
		"num_turns": r.Turns, "stop_reason": orNull(r.StopReason),
		"total_cost_usd": r.Spent.Cost(), "usage": r.Usage, "modelUsage": modelUsage(r.Spent),
		"permission_denials": denials(r.Denied),
	}
	if r.Receipt != nil {
		result["ending"] = r.Receipt
	}
	subtype := "success"
	failed := func(as string) { subtype, result["errors"] = as, []string{r.Error} }
	var messages []message
	switch r.Ending {
	case session.Completed, session.Halted, session.Deferred:
		if call := r.Deferred; call != nil {
			result["stop_reason"], result["deferred_tool_use"] = r.Ending, object{"id": call.ID, "name": call.Name, "input": call.Input}
		}
		result["result"], result["api_error_status"] = finalText(r), nil
		if r.Output != nil {
			result["structured_output"] = r.Output
		}
	case session.APIError: // Claude Code calls this a success too, and programs expect it
		failure := r.Failure
		if failure == nil {
			failure = &model.Error{}
		}
		result["result"], result["api_error_status"] = finalText(r), orNull(failure.Status)
		messages = append(messages, s.message(model.Assistant, "", object{
			"message":            answer(uuid.NewString(), "<synthetic>", model.Text("API Error: "+r.Error), model.Usage{}),
			"parent_tool_use_id": nil, "error": failure.Fault.Public(),
		}))
	case session.MaxTurns:
		failed("error_max_turns")
	case session.MaxBudget:
		failed("error_max_budget_usd")
	case session.NoOutput:
		failed("error_max_structured_output_retries")
	case session.Interrupted:
		failed("error_during_execution")
		if result["terminal_reason"] = "aborted_streaming"; r.StopReason == model.StopToolUse {
			result["terminal_reason"] = "aborted_tools"
		}
	case session.Crashed:
		failed("error_during_execution")
	}
	return append(messages, s.message("result", subtype, result))
}

func modelUsage(spent session.Spending) object {
	byModel := object{}
	for name, spend := range spent {
		byModel[name] = object{
			"inputTokens": spend.Usage.Input, "outputTokens": spend.Usage.Output,
			"cacheReadInputTokens": spend.Usage.CacheRead, "cacheCreationInputTokens": spend.Usage.CacheWrite,
			"webSearchRequests": 0, "costUSD": spend.Cost, "contextWindow": orNull(spend.Info.Context), "maxOutputTokens": orNull(spend.Info.Output),
		}
	}
	return byModel
}

func denials(calls []model.Block) []object {
	list := make([]object, len(calls))
	for i, call := range calls {
		list[i] = object{"tool_name": call.Name, "tool_use_id": call.ID, "tool_input": call.Input}
	}
	return list
}
