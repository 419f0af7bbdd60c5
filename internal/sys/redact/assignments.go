package redact

import (
	"strings"

	"loopproof/internal/sys/match"
)

// An assignment gives a name a value, as in DB_PASS=x, "api_token": "x" or password => 'x'.
type assignment struct {
	name string
	// sign is "=" only with no space around it, as in an environment or a query.
	sign string
	value
}

// A value is what follows a sign or a flag.
type value struct {
	text   string
	from   int
	quoted bool
	// next is the byte after it, or a newline at the text's end.
	next byte
}

func (v value) span() span { return span{from: v.from, to: v.from + len(v.text)} }

// assignments finds the values that are given to secret-like names.
func assignments(text string) (found []span) {
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		name := nameBefore(text, at)
		words := match.NameWords(name)
		likely := rate(words)
		if strings.EqualFold(name, "pwd") {
			// A connection string's password. The shell's variable holds a path, which stays.
			likely, words = certain, []string{"password"}
		}
		if likely < possible {
			continue
		}
		end := extent(text, at, func(b byte) bool { return b == '=' || b == ':' || b == '>' })
		start := extent(text, end, isBlank)
		a := assignment{name: name, sign: text[at:end], value: valueAt(text, start)}
		if a.sign == "=" && (start > end || isBlank(text[at-1])) {
			a.sign = " = "
		}
		if a.sign != "::" && a.couldBeSecret() && a.isSecret(words, likely) {
			found, at = append(found, a.span()), a.span().to-1
		}
	}
	return found
}

// nameBefore reads the name that stands before a sign, in quotes or not.
func nameBefore(text string, sign int) string {
	const longest = 80
	before := strings.TrimRight(text[max(0, sign-longest):sign], " \t\\\"'")
	start := len(before)
	for start > 0 && (isAlnum(before[start-1]) || strings.IndexByte("_-.", before[start-1]) >= 0) {
		start--
	}
	if start > 0 && start < len(before) && strings.IndexByte(`\$[`, before[start-1]) >= 0 {
		// It follows an escape such as \n, or is a mark of ours.
		if before[start-1] == '\\' {
			return before[start+1:]
		} else if before[start-1] == '$' && strings.ToUpper(before[start:]) == before[start:] {
			return ""
		}
	}
	return before[start:]
}

// valueAt reads the value that starts at from.
func valueAt(text string, from int) value {
	const longest = 8 << 10
	text = text[:min(len(text), from+longest)]
	for _, quote := range [...]string{`"`, `'`, `\"`} {
		if rest, quoted := strings.CutPrefix(text[from:], quote); quoted {
			line := rest[:extent(rest, 0, func(b byte) bool { return b >= ' ' })]
			return value{text: beforeQuote(line, quote), from: from + len(quote), quoted: true}
		}
	}
	v := value{text: text[from:extent(text, from, func(b byte) bool { return !endsValue(b) })], from: from, next: '\n'}
	// The next pair of a query or a connection string is not part of it.
	for i := range len(v.text) {
		if strings.IndexByte("&;,", v.text[i]) >= 0 && strings.HasPrefix(v.text[extent(v.text, i+1, match.IsWordByte):], "=") {
			v.text = v.text[:i]
			break
		}
	}
	if v.text = strings.TrimRight(v.text, ",;:.)]}"); from+len(v.text) < len(text) {
		v.next = text[from+len(v.text)]
	}
	return v
}

// beforeQuote cuts a line at the first quote that is not escaped.
func beforeQuote(line, quote string) string {
	for i := 0; i < len(line); i++ {
		if strings.HasPrefix(line[i:], quote) {
			return line[:i]
		} else if line[i] == '\\' {
			i++
		}
	}
	return line
}

// couldBeSecret rules out what is short, stands for a secret, or is a small number, a path or code.
func (v value) couldBeSecret() bool {
	if len(v.text) < shortestSecret || isPlaceholder(v.text) || isSmallNumber(v.text) || strings.Contains(v.text, markStart) {
		return false
	}
	isPath := match.HasAnyPrefix(v.text, "/", "./", "../", "~/") && !hasRandomRun(v.text)
	afterName := v.text[extent(v.text, 0, func(b byte) bool { return match.IsWordByte(b) || b == '.' }):]
	isCode := !v.quoted && match.HasAnyPrefix(afterName, "(", "[", "{", "<") && !hasLetterAndDigit(v.text)
	return !isPath && !isCode
}

func isSmallNumber(text string) bool { return len(text) < 8 && consistsOf(text, isDigit) }

// isSecret tells a secret from the code, prose and test names that put such names before such signs.
func (a assignment) isSecret(words []string, likely likelihood) bool {
	isVariable := a.sign == "=" && a.name == strings.ToUpper(a.name)
	endsAsSecret := rateWord(words, len(words)-1) >= possible || len(words) > 1 && ordinaryWords.Has(words[len(words)-1])
	isTest := words[0] == "test" && a.sign == ":" && !a.quoted
	switch {
	case isVariable:
		return true
	case strings.Contains(a.text, " "), isTest && a.name != strings.ToUpper(a.name):
		return false
	case likely == possible || !endsAsSecret:
		// Bare, these are as in "--- PASS: TestName" and "key": "a digest".
		return (len(words) > 1 || a.sign == "=") && (endsAsSecret || !strings.Contains(a.name, ".")) && hasRandomRun(a.text)
	case a.quoted || hasLetterAndDigit(a.text):
		return true
	case strings.Contains(a.text, ".") && !strings.Contains(a.text, "://"):
		// As in password=user.password.
		return false
	case a.sign == "=":
		return a.next != ',' && a.next != ')'
	}
	// A word that ends a line of YAML, but not "unexpected token: identifier".
	return a.sign == ":" && (a.next == '\n' || a.next == '\r') && a.name != "token"
}
