package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/env"
	"goppi/internal/base/text"
)

// findBubblewrap prefers the system's own, since PATH may begin with a folder
// that commands can write to.
func findBubblewrap(vars env.Vars, l *layout) (string, error) {
	dirs := filepath.SplitList(vars["PATH"])
	if slices.Contains(dirs, "/usr/bin") {
		dirs = slices.Insert(dirs, 0, "/usr/bin")
	}
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) || l.access(resolve(dir)) == writable {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, "bwrap")); err == nil {
			return path, nil
		}
	}
	return "", errors.New("bubblewrap is not installed: install the package bubblewrap, such as with `apt install bubblewrap` or `dnf install bubblewrap`")
}

// explainBubblewrap adds the remedy to what bwrap printed as it failed.
func explainBubblewrap(output string) error {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(output, word) })
	}
	remedy := ""
	switch {
	case mentions("Unknown option", "setuid"):
		remedy = ". Install bubblewrap 0.8 or later, not setuid"
	case mentions("namespace", "uid map", "RTM_NEWADDR", "mount proc", "pivot_root", "make / slave"):
		remedy = ". It needs user namespaces. On Ubuntu 24.04 and later, give /usr/bin/bwrap an AppArmor profile with `userns,`; " +
			"elsewhere see the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone; a container must be started with them allowed"
	}
	return fmt.Errorf("bubblewrap failed: %s%s", text.Line(output, 300), remedy)
}

// maxMounts keeps within bwrap's limit of 9,000 arguments.
const maxMounts = 2000

// mounts returns the pins and regions that exist, in the order of mounting.
func (l *layout) mounts() (pins, regions []region) {
	missing := func(r region) bool { return !r.exists() }
	return slices.DeleteFunc(slices.Clone(l.pins), missing), slices.DeleteFunc(slices.Clone(l.regions), missing)
}

func bubblewrapArgs(l *layout) ([]string, error) {
	pins, regions := l.mounts()
	if n := len(pins) + len(regions); n > maxMounts {
		return nil, fmt.Errorf("%d paths need protecting, and bubblewrap can take %d: deny whole folders in place of patterns", n, maxMounts)
	}
	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--as-pid-1", "--new-session", "--chdir", "/",
		"--cap-drop", "ALL", // root would keep its own
		"--disable-userns", // in a namespace of its own, a command could rename what is mounted here
		"--ro-bind", "/", "/",
	}
	// A folder cannot be renamed while anything is mounted on it, even if that is
	// covered. The writable regions cover these, so files still move freely.
	for _, pin := range pins {
		args = append(args, "--ro-bind", pin.path, pin.path)
	}
	var last []string
	for _, r := range regions {
		args = append(args, r.mountArgs(l.site)...)
		if r.access == hidden && r.isDir() { // once the mount points within it are made
			last = append(last, "--remount-ro", r.path)
		}
	}
	return append(args, last...), nil
}

func (r region) mountArgs(s site) []string {
	switch {
	case r.access == writable:
		return []string{"--bind", r.path, r.path}
	case r.access == readOnly:
		return []string{"--ro-bind", r.path, r.path}
	case r.access == hidden && r.isDir():
		return []string{"--perms", "0111", "--tmpfs", r.path}
	case r.access == hidden:
		return []string{"--ro-bind", "/dev/null", r.path} // mounted without devices, it cannot be opened
	case r.target != "":
		return []string{"--symlink", r.target, r.path}
	case r.path == "/dev":
		return []string{"--dev", "/dev"}
	case r.path == "/proc": // root could change the kernel's settings even without capabilities
		return []string{"--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"}
	case r.path == "/tmp":
		return []string{"--bind", filepath.Join(s.temp, tempForRoot), "/tmp"}
	}
	return []string{"--tmpfs", r.path}
}

// clearMountPoints removes any link that a command left in the private /tmp
// where bwrap is about to make a mount point, and would follow it.
func clearMountPoints(l *layout) error {
	root, err := os.OpenRoot(filepath.Join(l.site.temp, tempForRoot))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, r := range l.regions {
		rest, ok := strings.CutPrefix(r.path, "/tmp/")
		if !ok {
			continue
		}
		name := ""
		for part := range strings.SplitSeq(rest, "/") {
			name = filepath.Join(name, part)
			if _, notLink := root.Readlink(name); notLink == nil {
				err = errors.Join(err, root.Remove(name))
			}
		}
	}
	return err
}
