package checklist

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"goppi/internal/base/codec"
	"goppi/internal/base/seeded"
)

const request = "Leave the schema as it is."

func anyChange(t *rapid.T) Change {
	words := rapid.OneOf(rapid.SampledFrom([]string{"a", "b\nc", "\xff", request}), rapid.String())
	return Change{
		Op:     rapid.SampledFrom([]string{OpAdd, OpAdd, OpEdit, OpTick, OpUntick, OpRevoke, OpRatify, OpReply, OpRemove}).Draw(t, "op"),
		List:   rapid.SampledFrom([]string{Decisions, Review, Todo, State, "own"}).Draw(t, "list"),
		ID:     rapid.IntRange(1, 6).Draw(t, "id"),
		Title:  words.Draw(t, "title"),
		Body:   words.Draw(t, "body"),
		Reason: words.Draw(t, "reason"),
		Quote:  rapid.SampledFrom([]string{"", request, "what was never said"}).Draw(t, "quote"),
		Task:   Task{BlockedBy: rapid.SampledFrom([][]int{nil, nil, nil, nil, {1}, {2}}).Draw(t, "blockedBy")},
	}
}

// play makes the changes that are allowed among some random ones.
func play(t *rapid.T, b *Board, authors ...Author) (made []Edit) {
	for range rapid.IntRange(10, 60).Draw(t, "calls") {
		before := b.Cards()
		edits, _ := b.Plan(rapid.SliceOfN(rapid.Custom(anyChange), 1, 2).Draw(t, "changes"), rapid.SampledFrom(authors).Draw(t, "by"), []string{request})
		if diff := cmp.Diff(before, b.Cards(), cmp.AllowUnexported(Card{})); diff != "" {
			t.Fatalf("planning changed the board:\n%s", diff)
		}
		for _, e := range edits {
			b.Apply(e)
		}
		made = append(made, edits...)
	}
	return made
}

func TestTheModelNeitherAltersNorHidesThePersonsDecisions(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var b Board
		b.Apply(Edit{Change: Change{Op: OpAdd, ID: 1, List: Decisions, Title: "First", Body: "Why"}, Author: Person})
		play(t, &b, Person, Model)
		theirs := b.where(Card.kept)
		play(t, &b, Model)
		pinned := b.Pinned(rapid.IntRange(0, 2000).Draw(t, "budget"))
		for _, was := range theirs {
			i, exists := b.index(was.ID)
			if !exists {
				t.Fatalf("#%d is gone", was.ID)
			}
			now := b.cards[i]
			was.Status = now.Status // the model may tick
			if want := was.render(forModel, essential); now.List != was.List || now.render(forModel, essential) != want {
				t.Fatalf("%+v became %+v", was, now)
			}
			for line := range strings.Lines(was.render(forModel, essential)) {
				if !strings.Contains(pinned+"\n", line) {
					t.Fatalf("no %q in:\n%s", line, pinned)
				}
			}
		}
	})
}

func TestReplayGivesTheSameBoard(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var live, replayed, damaged Board
		var stored []Edit
		if err := codec.Decode(codec.Encode(play(t, &live, Person, Model)), &stored); err != nil {
			t.Fatal(err)
		}
		for _, e := range stored {
			replayed.Apply(e)
			if rapid.Bool().Draw(t, "survives") {
				damaged.Apply(e)
			}
		}
		if diff := cmp.Diff(live, replayed, cmp.AllowUnexported(Board{}, Card{})); diff != "" {
			t.Fatalf("(-live +replayed):\n%s", diff)
		}
		play(t, &damaged, Person, Model)
		for i, c := range damaged.cards {
			if slices.ContainsFunc(damaged.cards[:i], func(earlier Card) bool { return earlier.ID >= c.ID }) {
				t.Fatalf("after losses, #%d is out of order", c.ID)
			}
		}
	})
}
