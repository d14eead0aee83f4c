//go:build !unix

package settings

func ownedByUser(...string) bool { return false }
