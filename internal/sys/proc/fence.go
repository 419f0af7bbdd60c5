package proc

// A Fence confines a child with what the system has built in: Landlock on Linux, and
// sandbox-exec on macOS. The child can write only in some folders, open no connection
// to anything, and signal only its own descendants. Unlike a Confinement, a Fence hides
// nothing, and gives no loopback. Landlock does not stop changes to a file's mode or times.
type Fence struct {
	// Writable are folders, without links in their paths.
	Writable []string
}
