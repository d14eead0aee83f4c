package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/session"
)

func sessionsCommand(p Process) *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List this folder's saved sessions, the latest first",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return listSessions(p, all, asJSON) },
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list the sessions of all folders")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func listSessions(p Process, all, asJSON bool) error {
	o, err := locate(p)
	if err != nil {
		return err
	}
	project := o.Root
	if all {
		project = ""
	}
	sessions, err := session.Store(o.Folders.Data).List(project)
	switch {
	case err != nil:
		return err
	case asJSON:
		_, err = fmt.Fprintf(p.Stdout, "%s\n", codec.Encode(sessions))
		return err
	case len(sessions) == 0 && !all:
		p.warn("this folder has no sessions; --all lists those of other folders")
		return nil
	}
	out := bufio.NewWriter(p.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(id, updated, folder, name, prompt string) {
		if all {
			updated += "\t" + folder
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", id, updated, name, prompt) // Flush reports it
	}
	row("ID", "UPDATED", "FOLDER", "NAME", "FIRST PROMPT")
	for _, s := range sessions {
		row(text.Line(s.ID, 40), s.Updated.Format("2006-01-02 15:04"), text.Line(s.Project, 200), cmp.Or(text.Line(s.Name, 40), "-"), text.Line(s.Prompt, 60))
	}
	return cmp.Or(table.Flush(), out.Flush())
}
