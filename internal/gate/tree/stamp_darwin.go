package tree

import (
	"io/fs"
	"syscall"
)

func changeTime(info fs.FileInfo) (nanos int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctimespec.Nano(), stat.Ino
}
