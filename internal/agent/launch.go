package agent

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
)

// A Launch describes one session. Every path is absolute.
type Launch struct {
	// Model is empty for the CLI's own choice.
	Model string
	// Args are the user's own arguments for the CLI. They come last.
	Args []string
	// Dir is the working directory. It need not be a git repository.
	Dir string
	// Writable lists existing folders, beside Dir, that the agent must be able to write.
	Writable []string
	// MaxMoney is passed down where the CLI has a limit of its own; 0 is none.
	MaxMoney budget.Money
	// Temp is a private folder outside Dir, which lasts until Reader.Finish.
	// It may hold build caches, so a run's builders should reuse it, one at a time.
	Temp string
	// Env is the whole environment to start from.
	Env Env
	// ReadOnly takes away the shell and every way to write.
	ReadOnly bool
	// Confined marks a session in our sandbox, where the user's own folders are read-only.
	Confined bool
	// Images are PNG files for the model to see, in order. A ReadOnly session in which
	// it did not receive them all has failed.
	Images []string
}

// A Command is a process to start.
type Command struct {
	// Argv[0] is a bare name, to be found on PATH, or else the shell.
	Argv []string
	// Env is the process's whole environment.
	Env Env
	// Preface is text that goes before the prompt. Stdin puts it there.
	Preface string
	// Interrupt asks that the process group be ended with SIGINT first, and
	// given a few seconds, because only then does the CLI report its usage.
	Interrupt bool
	// Logs are the files and folders in Launch.Temp that the process writes, and its Reader follows.
	Logs []string

	// Wrap encodes the text for a CLI that takes its images on stdin. It may be nil.
	Wrap func(text string) string
}

// Stdin is what to send the process for a prompt. For a launch without images
// that is always Preface + prompt.
func (c Command) Stdin(prompt string) string {
	if c.Wrap != nil {
		return c.Wrap(c.Preface + prompt)
	}
	return c.Preface + prompt
}

// Input is the stdin of the session that r follows.
func (c Command) Input(r Reader, prompt string) io.Reader {
	if speaker, ok := r.(Speaker); ok {
		return speaker.Speak(c.Stdin(prompt))
	}
	return strings.NewReader(c.Stdin(prompt))
}

// Validate refuses what a CLI would misread, or silently ignore.
func (l Launch) Validate() error {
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

// ImageDir is the folder that CopyImages fills.
func (l Launch) ImageDir() string { return filepath.Join(l.Temp, "images") }

// ImagePath is where CopyImages puts image i. The name is plain, because the
// CLIs split paths at commas and the like.
func (l Launch) ImagePath(i int) string {
	return filepath.Join(l.ImageDir(), fmt.Sprintf("%03d.png", i+1))
}

// ImagePreface tells the model which image is which.
func (l Launch) ImagePreface() string {
	if len(l.Images) == 0 {
		return ""
	}
	preface := "The images, in order:\n"
	for i, path := range l.Images {
		preface += fmt.Sprintf("%d. %s\n", i+1, oneLine(filepath.Base(path), maxMessage))
	}
	return preface + "\n"
}

// ReadImages returns the images, and refuses any that is not a whole PNG file.
func (l Launch) ReadImages() ([][]byte, error) {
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

// CopyImages copies the images to their ImagePath.
func (l Launch) CopyImages() error {
	images, err := l.ReadImages()
	if err != nil || len(images) == 0 {
		return err
	}
	if err := l.RefuseCommaInTemp(); err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll(l.ImageDir()), os.MkdirAll(l.ImageDir(), 0o700))
	for i, data := range images {
		err = errors.Join(err, os.WriteFile(l.ImagePath(i), data, 0o600))
	}
	if err != nil {
		return fmt.Errorf("cannot prepare the agent's images: %w", err)
	}
	return nil
}

// RefuseCommaInTemp is for a CLI that is given paths in Temp as arguments.
func (l Launch) RefuseCommaInTemp() error {
	if strings.Contains(l.Temp, ",") {
		return fmt.Errorf("the agent would split the path %s at its comma; set LOOPPROOF_HOME to a folder without one", l.Temp)
	}
	return nil
}
