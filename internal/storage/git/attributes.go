package git

import (
	"context"
	"slices"
	"strings"

	"loopproof/internal/sys/codec"
)

// Attributes gives the named attributes of each path from the top, by the
// .gitattributes files of a commit. A value is "set", "unset", "unspecified" or
// the text that was assigned.
func (r *Repo) Attributes(ctx context.Context, commit string, paths []string, names ...string) (map[string]map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	index, err := newPrivateIndex(ctx, r.Top, commit)
	if err != nil {
		return nil, err
	}
	defer index.remove()
	out, err := index.run(ctx, strings.Join(paths, "\x00"), append([]string{"check-attr", "--cached", "-z", "--stdin"}, names...)...)
	attributes := map[string]map[string]string{}
	for d := (codec.Decoder{Rest: out}); d.More(); {
		path, name, value := d.CString(), d.CString(), d.CString()
		if attributes[path] == nil {
			attributes[path] = map[string]string{}
		}
		attributes[path][name] = value
	}
	return attributes, err
}

// Filtered picks the paths, from the top, that a filter other than LFS's rewrites on
// their way into git, by the attributes as they are now.
func (r *Repo) Filtered(ctx context.Context, paths []string) (filtered []string, err error) {
	config, err := r.Settings(ctx)
	filters := slices.DeleteFunc(config.Filters(), func(name string) bool { return name == "lfs" })
	if err != nil || len(filters) == 0 || len(paths) == 0 {
		return nil, err
	}
	out, err := runWithInput(ctx, r.Top, strings.Join(paths, "\x00"), "check-attr", "-z", "--stdin", "filter")
	for d := (codec.Decoder{Rest: out}); d.More(); {
		if path, _, filter := d.CString(), d.CString(), d.CString(); slices.Contains(filters, filter) {
			filtered = append(filtered, path)
		}
	}
	return filtered, err
}
