package proc

import (
	"bytes"
	"fmt"
	"os"
)

func lineage(pid int) (name string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	start, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if start < 0 || end < start {
		return "", 0
	}
	var state string
	_, _ = fmt.Sscan(string(stat[end+1:]), &state, &parent)
	return string(stat[start+1 : end]), parent
}
