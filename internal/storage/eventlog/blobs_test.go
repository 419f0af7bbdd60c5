package eventlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/iotest"
)

func blobsOf(f fixture, s *Store, names ...string) map[string][]byte {
	found := map[string][]byte{}
	must(f, s.GetBlobs(f.Context(), names, func(name string, content io.Reader) (err error) {
		found[name], err = io.ReadAll(content)
		return err
	}))
	return found
}

func TestBlobsComeBackWhateverTheirSize(t *testing.T) {
	conform(t, func(f fixture) {
		s, want, names := f.store(), map[string][]byte{}, []string{}
		sizes := []int{partSize - 1, partSize, partSize + 1, 2 * partSize}
		for size := range namesAtOnce + 1 {
			sizes = append(sizes, size)
		}
		for _, size := range sizes {
			name := fmt.Sprint(size)
			want[name], names = bytes.Repeat([]byte("\x00\xffa"), size)[:size], append(names, name)
		}
		must(f, s.PutBlobs(f.Context(), names, func(name string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(want[name])), nil }))
		must(f, s.PutBlobs(f.Context(), names, func(string) (io.ReadCloser, error) { return nil, errors.New("it was sent twice") }))
		got := blobsOf(f, s, append(names, "absent")...)
		equal(f, len(got), len(want))
		for name := range want {
			equal(f, bytes.Equal(got[name], want[name]), true)
		}
	})
}

func TestHalfABlobIsNone(t *testing.T) {
	conform(t, func(f fixture) {
		s, half := f.store(), bytes.NewReader(make([]byte, (partsAtOnce+2)*partSize))
		wantErr(f, s.PutBlobs(f.Context(), []string{"b"}, func(string) (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(half, iotest.ErrReader(io.ErrClosedPipe))), nil
		}), io.ErrClosedPipe)
		equal(f, len(blobsOf(f, s, "b")), 0)
	})
}
