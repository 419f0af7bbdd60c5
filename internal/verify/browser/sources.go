package browser

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// sources tells the project's files from the addresses that a page loads.
type sources struct {
	server *server
	// root is the project's folder, and dir the check's, as a slash path under it.
	root, dir string
	// served lists the folders under root whose files may be served by their names.
	served []string
	maps   map[string]*sourceMap
}

func newSources(sv *server, static, dir string) *sources {
	s := &sources{server: sv, dir: dir, maps: map[string]*sourceMap{}}
	if here, err := os.Getwd(); err == nil {
		s.root, _ = filepath.EvalSymlinks(strings.TrimSuffix(here, filepath.FromSlash(strings.TrimSuffix("/"+dir, "/"))))
	}
	for _, folder := range []string{"", "public", "static", "src"} {
		s.served = append(s.served, slash.Join(dir, folder))
	}
	if static != "" {
		s.served = []string{slash.Join(dir, filepath.ToSlash(static))}
	}
	return s
}

// fileAt is the project's file that an address of the server's stands for, or "".
func (s *sources) fileAt(address string) string {
	u, err := url.Parse(address)
	if err != nil || !s.server.owns(address) {
		return ""
	}
	if absolute, ok := strings.CutPrefix(u.Path, "/@fs"); ok {
		return s.fileNamed(absolute)
	}
	name := u.Path
	if strings.HasSuffix(name, "/") {
		name += "index.html"
	}
	for _, folder := range s.served {
		if p := slash.Join(folder, name[min(1, len(name)):]); s.has(p) {
			return p
		} else if s.has(p + ".html") {
			return p + ".html"
		}
	}
	return ""
}

// fileNamed is the project's file that a source map or a bundler names, or "".
func (s *sources) fileNamed(name string) string {
	name, _, _ = strings.Cut(name, "?")
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	if p, inside := disk.Within(s.root, filepath.FromSlash(strings.TrimPrefix(name, "file://"))); inside && s.has(p) {
		return p
	}
	for _, start := range []string{"/./", "[project]/"} {
		_, rest, found := strings.Cut(name, start)
		for _, p := range []string{slash.Join(s.dir, rest), rest} {
			if found && s.has(p) {
				return p
			}
		}
	}
	return ""
}

func (s *sources) has(p string) bool {
	info, err := os.Stat(disk.Under(s.root, p))
	return err == nil && info.Mode().IsRegular() && !slash.Escapes(p) && !all.Ecosystems.Vendored(p)
}

// sourceOf is the project's file that a script's map names as a source, or "".
func (s *sources) sourceOf(script, source string) string {
	if p := s.fileNamed(source); p != "" {
		return p
	}
	if address, err := url.Parse(script); err == nil {
		if beside, err := address.Parse(source); err == nil {
			return s.fileAt(beside.String())
		}
	}
	return ""
}

// bundledIn lists the project's files that a script or a style sheet was made from.
func (s *sources) bundledIn(ctx context.Context, address string) (files []string) {
	for _, part := range s.mapOf(ctx, address).parts() {
		for _, source := range part.Sources {
			if p := s.sourceOf(address, source); p != "" {
				files = append(files, p)
			}
		}
	}
	return files
}

// A position is a place in a script, as the browser has it. Both numbers start at 0.
type position struct {
	address      string
	line, column int
}

// place names the first of a stack's positions that is in the project's own source, as in
// "src/Cart.jsx:13". Where there is none, it names the first as it is.
func (s *sources) place(ctx context.Context, stack []position) string {
	for _, at := range stack {
		m := s.mapOf(ctx, at.address)
		if source, line := m.source(at.line, at.column); source != "" {
			if p := s.sourceOf(at.address, source); p != "" {
				return fmt.Sprintf("%s:%d", p, line)
			}
		} else if p := s.fileAt(at.address); p != "" {
			return fmt.Sprintf("%s:%d", p, at.line+1)
		}
	}
	return s.server.normalize(fmt.Sprintf("%s:%d", stack[0].address, stack[0].line+1))
}

// A sourceMap leads from a served script back to its sources. A nil one leads nowhere.
type sourceMap struct {
	Sources  []string `json:"sources"`
	Mappings string   `json:"mappings"`
	Sections []struct {
		Offset struct{ Line, Column int } `json:"offset"`
		Map    *sourceMap                 `json:"map"`
	} `json:"sections"`
}

func (m *sourceMap) parts() (parts []*sourceMap) {
	if m == nil {
		return nil
	}
	for _, section := range m.Sections {
		parts = append(parts, section.Map.parts()...)
	}
	return append(parts, m)
}

// source takes a position, and gives a line that counts from 1.
func (m *sourceMap) source(line, column int) (source string, sourceLine int) {
	if m == nil {
		return "", 0
	}
	for _, section := range slices.Backward(m.Sections) {
		switch start := section.Offset; {
		case start.Line < line:
			return section.Map.source(line-start.Line, column)
		case start.Line == line && start.Column <= column:
			return section.Map.source(0, column-start.Column)
		}
	}
	// The library refuses a whole map for one empty section, so it gets them one at a time.
	data, err := json.Marshal(map[string]any{"version": 3, "sources": m.Sources, "mappings": m.Mappings + ";AAAA"})
	if err != nil {
		return "", 0
	}
	consumer, err := sourcemap.Parse("", data)
	if err != nil {
		return "", 0
	}
	source, _, sourceLine, _, _ = consumer.Source(line+1, column)
	return source, sourceLine
}

// mapOf fetches the source map of one of the server's scripts or style sheets, once.
func (s *sources) mapOf(ctx context.Context, address string) *sourceMap {
	m, known := s.maps[address]
	if known {
		return m
	}
	if json.Unmarshal(s.mapText(ctx, address), &m) != nil {
		m = nil
	}
	s.maps[address] = m
	return m
}

func (s *sources) mapText(ctx context.Context, address string) []byte {
	const marker = "# sourceMappingURL="
	text := string(s.fetch(ctx, address))
	i := strings.LastIndex(text, marker)
	if i < 0 {
		return nil
	}
	link, _, _ := strings.Cut(text[i+len(marker):], "\n")
	link = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(link), "*/"))
	if _, encoded, inline := strings.Cut(link, ";base64,"); inline {
		data, _ := base64.StdEncoding.DecodeString(encoded) // What does not decode does not parse.
		return data
	}
	u, err := url.Parse(address)
	if err == nil {
		u, err = u.Parse(link)
	}
	if err != nil {
		return nil
	}
	return s.fetch(ctx, u.String())
}

// fetch gets a file from our own server and from no other. It is nil if that fails.
func (s *sources) fetch(ctx context.Context, address string) []byte {
	const largest = 64 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !s.server.owns(address) || path.Ext(request.URL.Path) == "" {
		return nil
	}
	client := http.Client{Timeout: settleTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(response.Body, largest)) // A part has no map.
	return data
}
