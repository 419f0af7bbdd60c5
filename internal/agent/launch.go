package agent

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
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

// imagePath is a plain name for a copy, because the CLIs split paths at commas and the like.
func (l Launch) imagePath(i int) string {
	return filepath.Join(l.imageDir(), fmt.Sprintf("%03d.png", i+1))
}

// imagePreface tells the model which image is which.
func (l Launch) imagePreface() string {
	if len(l.Images) == 0 {
		return ""
	}
	preface := "The images, in order:\n"
	for i, path := range l.Images {
		preface += fmt.Sprintf("%d. %s\n", i+1, oneLine(filepath.Base(path), maxMessage))
	}
	return preface + "\n"
}

func (l Launch) readImages() ([][]byte, error) {
	images := make([][]byte, len(l.Images))
	for i, path := range l.Images {
		data, err := os.ReadFile(path)
		if err == nil {
			_, err = png.Decode(bytes.NewReader(data))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot show %s to the agent, which needs a whole PNG file: %w", path, err)
		}
		images[i] = data
	}
	return images, nil
}

// stageImages copies the images to their imagePath.
func (l Launch) stageImages() error {
	images, err := l.readImages()
	if err != nil || len(images) == 0 {
		return err
	}
	if err := l.needPlainTemp(); err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll(l.imageDir()), os.MkdirAll(l.imageDir(), 0o700))
	for i, data := range images {
		err = errors.Join(err, os.WriteFile(l.imagePath(i), data, 0o600))
	}
	if err != nil {
		return fmt.Errorf("cannot prepare the agent's images: %w", err)
	}
	return nil
}

func (l Launch) needPlainTemp() error {
	if strings.Contains(l.Temp, ",") {
		return fmt.Errorf("the agent would split the path %s at its comma; set LOOPPROOF_HOME to a folder without one", l.Temp)
	}
	return nil
}
