package phase

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
)

// Keep stores the regular files that the command left in Out, the text files without
// their secrets. It fills in Written.
func (s *Stage) Keep(blobs *tree.Store) ([]proof.File, error) {
	var files []proof.File
	s.Written = map[string]string{}
	err := filepath.WalkDir(s.Out, func(path string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || err == nil && !d.Type().IsRegular() {
			return nil
		} else if err != nil {
			return err
		}
		name, _ := disk.Within(s.Out, path)
		written := sha256.New()
		sum, size, err := keepFile(blobs, path, written)
		files, s.Written[name] = append(files, proof.File{Name: name, SHA256: sum.String(), Size: size}), hex.EncodeToString(written.Sum(nil))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot keep the files in $LOOPPROOF_OUT: %w", err)
	}
	return files, nil
}

// keepFile stores a file redacted, and copies it to exact as it is.
func keepFile(blobs *tree.Store, path string, exact io.Writer) (sum blob.Sum, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return sum, 0, err
	}
	defer file.Close()
	redacted, pipe := io.Pipe()
	defer redacted.Close()
	go func() {
		w := redact.NewWriter(pipe, redact.Text)
		_, err := io.Copy(w, io.TeeReader(file, exact))
		pipe.CloseWithError(cmp.Or(err, w.Flush()))
	}()
	return blobs.PutReader(redacted)
}
