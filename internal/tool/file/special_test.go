//go:build linux || darwin

package file

import (
	"os"
	"syscall"
	"testing"
)

func TestPipesAndDevicesNeverBlock(t *testing.T) {
	f := newFixture(t)
	f.must(syscall.Mkfifo(f.ws.Abs("pipe"), 0o644))
	f.contains(f.failure(f.read("pipe", nil)), "not a regular file")
	f.contains(f.failure(f.read("/dev/zero", nil)), "not a regular file")
	f.contains(f.failure(f.write("pipe", "a")), "not a regular file")
	f.contains(f.failure(f.edit("pipe", "a", "b")), "not a regular file")
}

func TestChangesGoThroughLinks(t *testing.T) {
	f := newFixture(t)
	f.put("real", "one")
	f.must(os.Symlink("real", f.ws.Abs("soft")))
	f.must(os.Link(f.ws.Abs("real"), f.ws.Abs("hard")))
	f.ok(f.read("soft", nil))
	f.ok(f.write("real", "two")) // a read under one name counts for the other
	f.ok(f.edit("soft", "two", "three"))
	f.holds("hard", "three")

	f.must(os.Symlink("new/target", f.ws.Abs("dangling")))
	f.ok(f.write("dangling", "made"))
	f.holds("new/target", "made")
}
