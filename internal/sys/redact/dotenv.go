package redact

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopproof/internal/sys/match"
)

// IsDotenv reports whether a file's name is that of a .env file. Those that hold
// only examples are not.
func IsDotenv(name string) bool {
	isOne := strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".dev.vars") || name == ".flaskenv"
	return isOne && !match.Words("example examples sample template tpl dist schema").Any(match.NameWords(name))
}

// LearnFile learns the values in a .env file. One that cannot be read has none
// that a command could print.
func LearnFile(path string) {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return
	}
	data, _ := os.ReadFile(path)
	for _, v := range parseDotenv(data) {
		add(&known, &known.variables, v, true)
	}
}

// LearnFolder learns the .env files in a folder and below it, nearest first. It
// opens no further folder once it has seen limit names, and none for which skip holds.
func LearnFolder(root string, limit int, skip func(name string) bool) {
	for _, part := range pathParts(root) {
		add(&known, &known.public, part, true)
	}
	for queue := []string{root}; len(queue) > 0 && limit >= 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // As in LearnFile.
		limit -= len(entries) + 1
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir() && IsDotenv(name):
				LearnFile(filepath.Join(queue[0], name))
			case entry.IsDir() && limit >= 0 && !skip(name):
				queue = append(queue, filepath.Join(queue[0], name))
			}
		}
	}
}

// DotenvsIn lists every .env file in a folder and below it. It follows no link.
func DotenvsIn(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		switch {
		case d == nil: // The folder is not there.
		case d.IsDir() && d.Name() == ".git":
			return filepath.SkipDir
		case d.Type().IsRegular() && IsDotenv(d.Name()):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// Without takes the secrets of one .env file out of text, and leaves any other.
func Without(text string, dotenv []byte) string {
	for _, v := range parseDotenv(dotenv) {
		if Values(v.value) != v.value {
			text = strings.ReplaceAll(text, v.value, plainMark)
		}
	}
	return text
}

// parseDotenv reads a file as any of the tools that load one might. Where those
// differ, as over a "#" in a value, it gives each reading. A line that is
// commented out counts too, since it often holds another environment's secret.
func parseDotenv(data []byte) (found []variable) {
	if plain, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = plain
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Every line is tried, since a quote that was left open may take in later ones.
	at := 0
	for line := range strings.Lines(text) {
		rest := text[at:]
		at += len(line)
		name, from, ok := declaration(line)
		if !ok {
			continue
		}
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			rest = line
		}
		for _, value := range readings(rest[from:]) {
			if value != "" {
				found = append(found, variable{name: name, value: value, inFile: true})
			}
		}
	}
	return found
}

// declaration finds the name in a line such as `export NAME = value`, and where its value starts.
func declaration(line string) (name string, from int, ok bool) {
	rest := strings.TrimLeft(line, "# \t")
	for _, keyword := range [...]string{"export ", "export\t", "set ", "declare -x "} {
		rest = strings.TrimLeft(strings.TrimPrefix(rest, keyword), " \t")
	}
	name = rest[:extent(rest, 0, func(b byte) bool { return match.IsWordByte(b) || b == '.' || b == '-' })]
	sign := extent(rest, len(name), isBlank)
	if name == "" || !match.HasAnyPrefix(rest[sign:], "=", ": ") {
		return "", 0, false
	}
	return name, len(line) - len(rest) + extent(rest, sign+1, isBlank), true
}

// readings gives what the value at the start of text may mean.
func readings(text string) []string {
	line, _, _ := strings.Cut(text, "\n")
	if line == "" {
		return nil
	}
	if quote := line[:1]; strings.Contains("\"'`", quote) {
		inside := beforeQuote(text[1:], quote)
		if len(inside) == len(text)-1 {
			inside = strings.TrimSuffix(strings.TrimSpace(line[1:]), quote)
		}
		unescaped := strings.NewReplacer(`\n`, "\n", `\\`, `\`, `\`+quote, quote, `\$`, "$").Replace(inside)
		return []string{unescaped, inside, fallbackIn(inside)}
	}
	beforeComment, _, _ := strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
	beforeHash, _, _ := strings.Cut(line, "#")
	value := strings.TrimSpace(beforeComment)
	if strings.HasPrefix(value, "#") && strings.Contains(value, " ") {
		return nil
	}
	return []string{value, strings.TrimSpace(beforeHash), fallbackIn(value)}
}

// fallbackIn gives the fallback in ${NAME:-fallback}, or "".
func fallbackIn(value string) string {
	if _, fallback, has := strings.Cut(value, ":-"); has && strings.HasPrefix(value, "${") {
		return strings.TrimSuffix(fallback, "}")
	}
	return ""
}
