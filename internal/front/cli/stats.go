package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/gate/stophook"
	"goppi/internal/session"
	"goppi/internal/store/journal"
	"goppi/internal/store/receipt"
)

// stats add up the gate's receipts.
type stats struct {
	Endings   map[string]int `json:"endings"`
	SendBacks map[string]int `json:"send_backs"`
	// Mended counts the work that was sent back and then verified.
	Mended      int   `json:"verified_after_send_back"`
	CheckMillis int64 `json:"check_ms"`

	seen map[string]bool // a fork has copies of its original's receipts
}

func statsCommand(p Process) *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count how this folder's work has ended, and why the gate sent it back",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return printStats(p, all, asJSON) },
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "count the sessions of all folders")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}

func printStats(p Process, all, asJSON bool) error {
	o, err := locate(p)
	if err != nil {
		return err
	}
	if all {
		o.Root = ""
	}
	s := stats{Endings: map[string]int{}, SendBacks: map[string]int{}, seen: map[string]bool{}}
	for _, store := range []journal.Store{session.Store(o.Folders.Data), stophook.Store(o.Folders.Data)} {
		sessions, err := store.List(o.Root)
		for _, found := range sessions {
			err = cmp.Or(err, journal.ReadType(found.Path, journal.TypeEnding, s.add))
		}
		if err != nil {
			return err
		}
	}
	report := string(codec.Encode(s))
	if !asJSON {
		report = text.Printable("Endings" + counts(s.Endings) + "\nSend-backs" + counts(s.SendBacks) +
			fmt.Sprintf("\nVerified after a send-back: %d\nTime in the checks on these receipts: %s", s.Mended, time.Duration(s.CheckMillis)*time.Millisecond))
	}
	_, err = fmt.Fprintln(p.Stdout, report)
	return err
}

func (s *stats) add(e *journal.Entry) {
	r := e.Receipt
	if r == nil || s.seen[e.Timestamp.String()+r.Tree+r.Reason] {
		return
	}
	s.seen[e.Timestamp.String()+r.Tree+r.Reason] = true
	if s.Endings[r.State]++; r.State == receipt.Verified && len(r.SendBacks) > 0 {
		s.Mended++
	}
	for _, back := range r.SendBacks {
		s.SendBacks[back.Kind]++
	}
	for _, c := range r.Checks {
		for _, run := range []*receipt.Run{&c.Run, c.Before, c.Original} {
			s.CheckMillis += cmp.Or(run, &receipt.Run{}).Millis
		}
	}
}

func counts(byName map[string]int) (lines string) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		lines += fmt.Sprintf("\n%7d  %s", byName[name], name)
	}
	return cmp.Or(lines, ": none")
}
