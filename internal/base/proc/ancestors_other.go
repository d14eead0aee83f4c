//go:build !linux && !darwin

package proc

func lineage(int) (name string, parent int) { return "", 0 }
