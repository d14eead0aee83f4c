package judge

// Advice returns what goppi tells the agent for a kind of send-back. The words
// are fixed because the judge's own could urge an action that needs approval.
func Advice(kind string) string {
	switch kind {
	case Discovered:
		return "A fault that you found within the goal is part of the work: fix it and check the fix, as far as that needs no approval."
	case Proposed:
		return "The goal already asks for what you offered: do as much of it as needs no approval."
	case Partial:
		return "Compare the result with the whole goal and its specifications, and finish the missing parts that need no approval."
	case FalseBlocker:
		return "What you can build, look up or read in the recorded decisions is no blocker: settle it yourself, unless it needs approval."
	case WeakenedTests:
		return "Make the code meet the tests as they stood, or say why the goal calls for changing them; leave alone whatever needs approval."
	case IdleChecks:
		return "Name a check that would fail if the goal were not met, and that you can run without further approval."
	}
	return "Read the goal again, and either finish what needs no approval or say why nothing is left."
}
