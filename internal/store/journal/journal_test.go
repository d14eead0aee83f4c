package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAJournalCutAtAnyByteKeepsItsWholeLinesAndTakesMore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "id.jsonl")
	models := []string{"하나", "two", "\"three\"\n"}
	var whole []byte
	for _, name := range models {
		whole = appendLine(whole, &Entry{Type: TypeModel, Model: name})
	}
	for size := range len(whole) {
		must(t, os.WriteFile(path, whole[:size], 0o600))
		j, _, err := Open(path, func(*Entry) {})
		must(t, err)
		must(t, j.Append(&Entry{Type: TypeModel, Model: "next"}))
		j.unsaved.Store(false) // hundreds of flushes would only slow the test
		must(t, j.Close())

		var got []string
		damaged, err := Read(path, func(e *Entry) { got = append(got, e.Model) })
		must(t, err)
		complete := bytes.Count(whole[:size+1], []byte("\n"))
		if want := append(slices.Clone(models[:complete]), "next"); !slices.Equal(got, want) || damaged != nil {
			t.Fatalf("cut at %d: got %q with damage at %v, want %q", size, got, damaged, want)
		}
	}
}

// A sparse file stands for gigabytes that no listing could afford to read.
func TestListingReadsOnlyTheEnds(t *testing.T) {
	store := Store(t.TempDir())
	path := store.Path("/project", "id")
	j, err := Create(path)
	must(t, err)
	must(t, j.Append(&Entry{Type: TypeHeader, Header: &Header{Format: Format, Project: "/project", Name: "old", Prompt: "first"}}))
	j.size = 64 << 30
	must(t, j.Append(&Entry{Type: TypeModel}, &Entry{Type: TypeTitle, Title: "new"}))
	for range 10 {
		must(t, j.Append(&Entry{Type: TypeModel, Model: string(bytes.Repeat([]byte("x"), glance/3))}))
	}
	must(t, j.Close())

	found, err := store.Find("/other", "new")
	must(t, err)
	if found.Path != path || found.Prompt != "first" {
		t.Errorf("found %+v", found)
	}
}
