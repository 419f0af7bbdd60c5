package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
)

// Settings are git's effective settings, with sections and names in lower case.
type Settings map[string]string

// Settings returns the repository's settings, or none if git is not installed.
func (r *Repo) Settings(ctx context.Context) (Settings, error) {
	out, err := run(ctx, r.Top, "config", "-z", "--list")
	if err != nil && !errors.Is(err, ErrNoGit) {
		return nil, err
	}
	s := Settings{}
	for item := range strings.SplitSeq(out, "\x00") {
		s.add(item)
	}
	return s, nil
}

// ScopedSettings are all settings, and those that do not come from the repository's own files.
type ScopedSettings struct{ All, User Settings }

// ScopedSettings is Settings that tells the user's from the repository's. It needs git.
func (r *Repo) ScopedSettings(ctx context.Context) (ScopedSettings, error) {
	out, err := run(ctx, r.Top, "config", "-z", "--list", "--show-scope")
	s := ScopedSettings{Settings{}, Settings{}}
	for d := (codec.Decoder{Rest: out}); d.More(); {
		scope, item := d.CString(), d.CString()
		if s.All.add(item); scope != "local" && scope != "worktree" {
			s.User.add(item)
		}
	}
	return s, err
}

func (s Settings) add(item string) {
	key, value, ok := strings.Cut(item, "\n")
	if !ok {
		value = "true"
	}
	s[key] = value
}

// On reports whether a boolean setting is true.
func (s Settings) On(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s[key]))
}

// GlobalExcludes returns the text of the user's own ignore file. Like git, it
// does without one that it cannot read.
func (s Settings) GlobalExcludes(top string) string {
	file, set := s["core.excludesfile"]
	if xdg := os.Getenv("XDG_CONFIG_HOME"); !set && xdg != "" {
		file = filepath.Join(xdg, "git", "ignore")
	} else if !set {
		file = "~/.config/git/ignore"
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		file = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(top, file)
	}
	text, _ := disk.ReadText(file)
	return text
}
