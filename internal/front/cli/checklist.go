package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/session"
	"goppi/internal/store/checklist"
)

func checklistCommand(p Process) *cobra.Command {
	var key string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "checklist [" + checklist.Verbs + "] ...",
		Short: "Show or edit a session's checklists, also while it runs",
		Example: `  goppi checklist
  goppi checklist add decisions "Keep the public API as it is" "Other teams build on it"
  goppi checklist ratify 7
  goppi checklist revoke 3 "The old clients are gone"`,
		RunE: func(_ *cobra.Command, words []string) error { return runChecklist(p, key, asJSON, words) },
	}
	cmd.Flags().StringVar(&key, "session", "", "the session's id or name (default: this folder's latest)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the cards as a JSON array")
	return cmd
}

func runChecklist(p Process, key string, asJSON bool, words []string) error {
	request, err := checklist.ParseRequest(words)
	if err == nil && request.Change != nil {
		err = mustBeThePerson(p, "goppi checklist "+words[0])
	}
	if err != nil {
		return err
	}
	o, err := locate(p)
	if err != nil {
		return err
	}
	store := session.Store(o.Folders.Data)
	found, err := store.Latest(o.Root)
	if key != "" {
		found, err = store.Find(o.Root, key)
	}
	if err != nil {
		return err
	}
	if found == nil {
		return errors.New(`this folder has no session; name one with --session, or begin one with: goppi -p "/checklist add LIST TITLE"`)
	}
	board, inbox, err := session.StoredBoard(o.Folders.Data, *found)
	if err != nil {
		return err
	}
	if request.Change != nil {
		edits, err := board.Plan([]checklist.Change{*request.Change}, checklist.Person, nil)
		if err == nil {
			err = inbox.Send(*request.Change)
		}
		if err != nil {
			return err
		}
		board.Apply(edits[0])
		request.List = edits[0].List
	}
	report := text.Printable(board.Show(request.List))
	if asJSON {
		report = string(codec.Encode(slices.DeleteFunc(board.Cards(), func(c checklist.Card) bool {
			return request.Change == nil && request.List != "" && c.List != request.List
		})))
	}
	_, err = fmt.Fprintln(p.Stdout, strings.TrimSuffix(report, "\n"))
	return err
}
