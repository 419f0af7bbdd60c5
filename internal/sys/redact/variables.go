package redact

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
)

// A variable is one of the environment's, or a line of a .env file.
type variable struct {
	name, value string
	inFile      bool
}

// shortestNamed is the length below which even a value that the settings name stays
// readable, since it would be found all over any text.
const shortestNamed = 4

// isSecret decides by a variable's name and its value. In a .env file any value
// is a secret, unless it is ordinary.
func (v variable) isSecret(words []string) bool {
	likely := rate(words)
	switch {
	case likely >= possible && isSmallNumber(v.value):
		// ADMIN_PIN=482913 is one, but neither AUTH_WINDOW=604801 nor MAX_TOKEN=128000.
		return len(v.value) >= shortestSecret && rateWord(words, len(words)-1) >= possible && !strings.HasSuffix(v.value, "000")
	case !couldBeSecret(v.value):
		return false
	case likely >= possible, slices.Contains(words, "hook") && strings.Contains(v.value, "://"):
		return true
	case !v.inFile || likely == public:
		return false
	}
	return hasRandomRun(v.value) || likely == unknown && !isOrdinary(v.value)
}

func couldBeSecret(value string) bool {
	return len(value) >= shortestSecret && !isPlaceholder(value) && !isSmallNumber(value) && !isPath(value)
}

// isPath asks the disk about an absolute path, since base64 can begin with a slash too.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return match.HasAnyPrefix(value, "./", "../", "~/")
	}
	dir := filepath.Dir(value)
	return !hasRandomRun(value) && dir != filepath.Dir(dir) || disk.Exists(value) || dir != filepath.Dir(dir) && disk.IsDir(dir)
}

// isOrdinary reports whether a value with no random part is a few words, a number, a
// flag, a list or an address.
func isOrdinary(value string) bool {
	isAddress := strings.Contains(value, ".") && consistsOf(value, func(b byte) bool { return isAlnum(b) || strings.IndexByte("._-:@+", b) >= 0 })
	if len(value) < 10 || value[0] == '-' || strings.ContainsAny(value, " \t,/") || isAddress {
		return true
	}
	hasSymbol := !consistsOf(value, func(b byte) bool { return match.IsWordByte(b) || b == '-' || b == ':' })
	hasLongRun := slices.ContainsFunc(runs(value), func(run string) bool { return len(run) >= 14 })
	return len(value) < 20 && !hasSymbol && !hasLongRun && !hasLetterAndDigit(value)
}

// publicParts lists the words that a variable shows to be no secret. A password that is
// also the user's, the database's or a folder's name would otherwise blot out paths.
func (v variable) publicParts(words []string) []string {
	if len(words) == 0 || !match.Words("user username name db database home").Has(words[len(words)-1]) {
		return nil
	}
	return pathParts(v.value)
}

func pathParts(path string) []string {
	return append(strings.Split(filepath.ToSlash(path), "/"), runs(path)...)
}
