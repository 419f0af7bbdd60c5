package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// A file is one member of an archive.
type file struct {
	name       string
	data       []byte
	executable bool
}

func (f file) in(folder string) file {
	f.name = folder + "/" + f.name
	return f
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// fixedTime dates every member, so that the same files give the same package.
var fixedTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func readTarball(data []byte) (map[string][]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	contents, r := map[string][]byte{}, tar.NewReader(unzipped)
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return contents, nil
		} else if err != nil {
			return nil, err
		}
		if contents[header.Name], err = io.ReadAll(r); err != nil {
			return nil, err
		}
	}
}

func readZip(data []byte) (map[string][]byte, error) {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	return contents, fs.WalkDir(r, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents[name], err = fs.ReadFile(r, name)
		}
		return err
	})
}

func writeTarball(name, folder string, files []file) error {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.in(folder).name, Mode: int64(f.mode()), Size: int64(len(f.data)), ModTime: fixedTime}); err != nil {
			return err
		}
		if _, err := w.Write(f.data); err != nil {
			return err
		}
	}
	return cmp.Or(w.Close(), zipped.Close(), os.WriteFile(name, out.Bytes(), 0o644))
}

func writeZip(name string, files []file) error {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: fixedTime}
		header.SetMode(f.mode())
		member, err := w.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := member.Write(f.data); err != nil {
			return err
		}
	}
	return cmp.Or(w.Close(), os.WriteFile(name, out.Bytes(), 0o644))
}
