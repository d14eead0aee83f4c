package permission

import "fmt"

// A Mode says what runs without asking.
type Mode string

// The modes.
const (
	Default     Mode = "default"
	AcceptEdits Mode = "acceptEdits"
	Plan        Mode = "plan"
	Auto        Mode = "auto"
	DontAsk     Mode = "dontAsk"
	Bypass      Mode = "bypassPermissions"
)

// ParseMode reads a mode's name.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(name); mode {
	case "", "manual":
		return Default, nil
	case Default, AcceptEdits, Plan, Auto, DontAsk, Bypass:
		return mode, nil
	}
	return "", fmt.Errorf("permission mode %q: want default, acceptEdits, plan, auto, dontAsk or bypassPermissions", name)
}

// Title is the mode's name as people are shown it.
func (m Mode) Title() string {
	if m == Default {
		return "Manual"
	}
	return string(m)
}
