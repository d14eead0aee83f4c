package lists

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/store/checklist"
)

// todos are the cards of the list todo. A task's id is its card's number, as a string.
type todos []checklist.Card

func (a Access) todos() (cards todos) {
	a.View(func(b *checklist.Board) { cards = b.Cards() })
	return slices.DeleteFunc(cards, func(c checklist.Card) bool { return c.List != checklist.Todo })
}

func (t todos) find(id string) (checklist.Card, error) {
	for _, c := range t {
		if taskID(c.ID) == strings.TrimPrefix(id, "#") {
			return c, nil
		}
	}
	return checklist.Card{}, fmt.Errorf("there is no task %q: TaskList shows the ids", text.Line(id, 40))
}

// ids returns the ids of the tasks that match.
func (t todos) ids(matches func(checklist.Card) bool) []string {
	ids := []string{}
	for _, c := range t {
		if matches(c) {
			ids = append(ids, taskID(c.ID))
		}
	}
	return ids
}

func taskID(number int) string { return strconv.Itoa(number) }

func blocks(first, then checklist.Card) bool { return slices.Contains(then.BlockedBy, first.ID) }
