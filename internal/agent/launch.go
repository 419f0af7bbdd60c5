package agent

import (
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// check refuses what a CLI would misread, or drop without a word.
func (l Launch) check() error {
	if strings.HasPrefix(l.Model, "-") {
		return fmt.Errorf("%q is not a model; give a model's id, or none for the agent's default", l.Model)
	}
	if l.MaxMoney < 0 {
		return errors.New("the agent's money limit is negative; give an amount above zero, or none")
	}
	for _, path := range slices.Concat([]string{l.Dir, l.Temp}, l.Writable, l.Images) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("an agent needs absolute paths, and %q is not one", path)
		}
	}
	return nil
}

func (l Launch) imageDir() string { return filepath.Join(l.Temp, "images") }

// stageImages copies the images under plain names, because each CLI splits a
// path at some character or other. It returns the copies, and a preface that
// names each original, followed by whatever mention attaches its copy.
func (l Launch) stageImages(mention func(path string) string) (paths []string, preface string, err error) {
	if len(l.Images) == 0 {
		return nil, "", nil
	}
	if err := os.MkdirAll(l.imageDir(), 0o700); err != nil {
		return nil, "", fmt.Errorf("cannot prepare the agent's images: %w", err)
	}
	var text strings.Builder
	text.WriteString("These images are attached, in this order.\n")
	for i, original := range l.Images {
		path := filepath.Join(l.imageDir(), fmt.Sprintf("%03d.png", i+1))
		if err := copyPNG(path, original); err != nil {
			return nil, "", fmt.Errorf("cannot show %s to the agent: %w", original, err)
		}
		paths = append(paths, path)
		fmt.Fprintf(&text, "Image %d is %s %s\n", i+1, oneLine(filepath.Base(original), maxMessage), mention(path))
	}
	return paths, text.String() + "\n", nil
}

func copyPNG(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := png.DecodeConfig(source); err != nil {
		return err
	}
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
