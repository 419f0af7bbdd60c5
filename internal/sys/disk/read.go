package disk

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
)

// ReadText returns a file's content, or "" where there is no regular file. So it
// does not wait on a FIFO.
func ReadText(path string) (string, error) {
	info, err := os.Stat(path)
	if Gone(err) || err == nil && !info.Mode().IsRegular() {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var text strings.Builder
	text.Grow(int(info.Size()))
	_, err = Copy(context.Background(), &text, f)
	return text.String(), err
}

type copyBuffer [128 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// Copy is io.Copy that stops when ctx is done.
func Copy(ctx context.Context, w io.Writer, r io.Reader) (written int64, err error) {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for ctx.Err() == nil {
		n, readErr := r.Read(buffer[:])
		if _, err := w.Write(buffer[:n]); err != nil {
			return written, err
		}
		written += int64(n)
		if readErr == io.EOF {
			return written, nil
		} else if readErr != nil {
			return written, readErr
		}
	}
	return written, ctx.Err()
}
