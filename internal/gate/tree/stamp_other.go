//go:build !linux && !darwin

package tree

import "io/fs"

func changeTime(info fs.FileInfo) (nanos int64, inode uint64) {
	return info.ModTime().UnixNano(), 0
}
