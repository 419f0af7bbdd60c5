package redact

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A likelihood is what a name says about its value.
type likelihood int

const (
	// public names, such as COMMIT_SHA, hold values that look random and are no secret.
	public likelihood = iota
	// ordinary names, such as DB_HOST or TOKEN_TTL, say what else their value is.
	ordinary
	// unknown names say nothing.
	unknown
	// possible names, such as STRIPE_KEY, are a secret's among variables, and often not in code.
	possible
	certain
)

const (
	// A word of a secret's name may end with one of these, as in PGPASSWORD.
	secretEndings match.Words = `secret secrets password passwords passwd passphrase token apikey accesskey secretkey privatekey
		credential credentials dsn webhook webhooks connectionstring`
	// These must be whole words, beside at least one other, as in DB_PASS.
	secretWords   match.Words = "pass pwd pw"
	possibleWords match.Words = "key keys pass dbpass dbpwd pat pin auth authorization creds cookie salt pepper jwt mnemonic"
	// What stands before "key" tells a secret one from any other.
	secretKeys match.Words = "api access private auth signing encryption license licence master"
	plainKeys  match.Words = "public pub cache primary foreign sort partition idempotency config"
	// These count as a name's last word.
	ordinaryWords match.Words = `file path dir folder home root name user username db database schema table bucket queue topic
		host hostname domain port url uri endpoint origin origins region zone env environment stage mode level
		type kind method provider driver engine backend model image tag module algorithm header prefix field helper command
		length size count limit ttl timeout expiry expires expiration lifetime interval seconds minutes hours days rounds
		enabled disabled required policy lang locale tz timezone title email from options flags sock socket`
	publicWords match.Words = "sha commit revision checksum digest version"
)

// SecretName reports whether a variable is named like one that holds a secret, in
// any letter case.
func SecretName(name string) bool { return rate(match.NameWords(name)) >= possible }

// rate judges a name by its words.
func rate(words []string) likelihood {
	if len(words) == 0 {
		return unknown
	}
	last := words[len(words)-1]
	secretAddress := (last == "url" || last == "uri") && match.Words("webhook webhooks hook dsn").Any(words)
	switch {
	case secretAddress:
		return certain
	case publicWords.Has(last):
		return public
	case ordinaryWords.Has(last):
		return ordinary
	}
	best := unknown
	for i := range words {
		best = max(best, rateWord(words, i))
	}
	return best
}

func rateWord(words []string, i int) likelihood {
	word, before := words[i], ""
	if i > 0 {
		before = words[i-1]
	}
	switch {
	case hasSecretEnding(word), len(words) > 1 && secretWords.Has(word):
		return certain
	case word == "key" && secretKeys.Has(before), word == "string" && strings.HasPrefix(before, "conn"):
		return certain
	case possibleWords.Has(word) && !plainKeys.Has(before):
		return possible
	}
	return unknown
}

func hasSecretEnding(word string) bool {
	for ending := range strings.FieldsSeq(string(secretEndings)) {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// placeholders are what people write where they have no secret.
const placeholders match.Words = `password passwd pass secret token changeme change example sample dummy fake placeholder todo your here my me
	test tests testing dev development local localhost production default postgres mysql mariadb mongo redis root admin user guest
	true false yes no on off none null nil undefined empty unset set not enabled disabled required optional missing invalid expired
	string str boolean number object redacted hidden masked filtered api key include`

// isPlaceholder reports whether a value only stands for a secret, as "changeme",
// "your-api-key", "********", "<token>" and "$TOKEN" do.
func isPlaceholder(value string) bool {
	if value == "" || strings.Trim(value, value[:1]) == "" || isReference(value) {
		return true
	}
	words := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r == '-' || r == '_' })
	return !slices.ContainsFunc(words, func(word string) bool { return !placeholders.Has(word) })
}

// isReference reports whether a value names another, or is a mark of ours.
func isReference(value string) bool {
	if match.HasAnyPrefix(value, markStart, "${", "$(", "{{", "%s", "%(") || value[0] == '<' && strings.HasSuffix(value, ">") {
		return true
	}
	name, isVariable := strings.CutPrefix(value, "$")
	if !isVariable || name == "" || isDigit(name[0]) {
		return false
	}
	name = name[:extent(name, 0, match.IsWordByte)]
	return name == strings.ToUpper(name) || SecretName(name) || !strings.ContainsAny(name, digits)
}

const digits = "0123456789"

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
func isAlnum(b byte) bool  { return isDigit(b) || isLetter(b) }
func isHex(b byte) bool    { return isDigit(b) || 'a' <= b && b <= 'f' }
func isBlank(b byte) bool  { return b == ' ' || b == '\t' }

// extent is where the bytes that fit, starting at from, end.
func extent(text string, from int, fits func(byte) bool) int {
	for from < len(text) && fits(text[from]) {
		from++
	}
	return from
}

func consistsOf(text string, fits func(byte) bool) bool { return extent(text, 0, fits) == len(text) }

func hasLetterAndDigit(text string) bool {
	return strings.ContainsAny(text, digits) && strings.ToUpper(text) != strings.ToLower(text)
}

// runs splits a value into its unbroken stretches of letters and digits.
func runs(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r > 0x7f || !isAlnum(byte(r)) })
}

func hasRandomRun(value string) bool { return slices.ContainsFunc(runs(value), isRandom) }

// isRandom reports whether a run mixes letters and digits as words and numbers do not.
func isRandom(run string) bool {
	if len(run) < fragmentLength || !hasLetterAndDigit(run) {
		return false
	}
	changes := 0
	for i := 1; i < len(run); i++ {
		hump := run[i-1] >= 'a' && run[i] <= 'Z'
		if hump || isDigit(run[i-1]) != isDigit(run[i]) {
			changes++
		}
	}
	return len(run) >= 24 || changes >= 3 && 5*changes >= len(run)
}
