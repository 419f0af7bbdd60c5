package proc

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// StayAwake keeps the machine from going to sleep when it is idle, until the function
// that it returns is called or this process dies.
func StayAwake() (end func()) {
	const continuous, systemRequired = 0x80000000, 0x1
	done := make(chan struct{})
	go func() {
		// The request lasts as long as the thread, which ends with this goroutine.
		runtime.LockOSThread()
		_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState").Call(continuous | systemRequired)
		<-done
	}()
	return func() { close(done) }
}
