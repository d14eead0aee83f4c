//go:build !linux && !darwin

package main

import (
	"errors"
	"os"
)

func readMemory(int) memoryReading {
	return func(*os.ProcessState) (int64, error) {
		return 0, errors.New("memory is measured only on Linux and macOS")
	}
}
