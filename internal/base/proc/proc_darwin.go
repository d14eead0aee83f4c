package proc

import "golang.org/x/sys/unix"

// HideEnvironment does nothing: macOS shows a process's first environment to
// its user whatever the process does.
func HideEnvironment() {}

const unitsPerSecond = 1e9

// bootID is not needed where start times are dates.
func bootID() string { return "" }

func allProcesses() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(all))
	for i := range all {
		pids[i] = int(all[i].Proc.P_pid)
	}
	return pids
}

// inspect returns zero for a process that does not exist.
func inspect(pid int) (born int64, running bool) {
	const zombie = 5 // SZOMB
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid {
		return 0, false
	}
	return info.Proc.P_starttime.Nano(), info.Proc.P_stat != zombie
}

func environment(pid int) []byte {
	argsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return argsAndEnvironment
}
