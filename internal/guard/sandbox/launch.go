package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"

	"goppi/internal/base/text"
)

// launch starts the helper in this system's kind of sandbox.
func (c *Cell) launch(ctx context.Context) error {
	if c.layout.site.mounts {
		return c.launchBubblewrap(ctx)
	}
	return c.launchSeatbelt(ctx)
}

func (c *Cell) launchBubblewrap(ctx context.Context) error {
	bwrap, err := findBubblewrap(c.layout.site.vars, c.layout)
	if err != nil {
		return err
	}
	args, err := bubblewrapArgs(c.layout)
	if err != nil {
		return err
	}
	if err := clearMountPoints(c.layout); err != nil {
		return err
	}
	// While a file is held, its successor cannot get its inode number and pass for it.
	pins, regions := c.layout.mounts()
	for _, r := range append(pins, regions...) {
		c.held = append(c.held, hold(r.path))
	}
	// Through a descriptor, goppi runs even if its file is hidden or was upgraded.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer closeFiles(self)
	cmd := exec.Command(bwrap, append(args, fmt.Sprint("/proc/self/fd/", programFD), helperFlag)...)
	cmd.ExtraFiles = []*os.File{self}
	files, err := c.runHelper(ctx, cmd, explainBubblewrap)
	if err != nil {
		return err
	}
	// The socket stays in the cell's network, wherever it is served from.
	defer closeFiles(files[0])
	c.processes = files[1]
	c.listener, err = net.FileListener(files[0])
	return err
}

func (c *Cell) launchSeatbelt(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if c.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	args := seatbeltArgs(c.layout, c.listener.Addr().(*net.TCPAddr).Port)
	_, err = c.runHelper(ctx, exec.Command(sandboxExec, append(args, self, helperFlag)...), func(output string) error {
		return fmt.Errorf("sandbox-exec failed, as it does within another sandbox: %s", text.Line(output, 300))
	})
	return err
}
