package testenv

import "golang.org/x/sys/unix"

// memoryFolder names a roomy file system in memory from which programs can run, or is "".
func memoryFolder() string {
	const dir, room = "/dev/shm", 4 << 30
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || fs.Flags&unix.ST_NOEXEC != 0 || fs.Bavail*uint64(fs.Bsize) < room {
		return ""
	}
	return dir
}
