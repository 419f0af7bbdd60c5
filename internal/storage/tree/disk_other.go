//go:build !linux

package tree

const searchFlags = folderFlags

func makeLarge[T any](n int) []T { return make([]T, n) }

func quickestLstat(string) func(handle, string) (stamp, error) { return handle.lstat }
