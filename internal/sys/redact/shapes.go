package redact

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// shortestSecret is the length below which a value stays readable.
const shortestSecret = 6

// shapes finds what looks like a secret, whoever's it is. It uses no regular
// expression, since a hook would have to compile them for every event.
func shapes(text string) []span {
	if len(text) <= shortestSecret {
		return nil
	}
	return slices.Concat(issuedTokens(text), privateKeys(text), addressPasswords(text), credentials(text), assignments(text),
		loginPairs(text), cookies(text), elements(text))
}

// each calls visit with the start and the end of every occurrence of part.
func each(text, part string, visit func(from, to int)) {
	for at := 0; ; {
		i := strings.Index(text[at:], part)
		if i < 0 {
			return
		}
		at += i + len(part)
		visit(at-len(part), at)
	}
}

// startsWord reports whether no letter or digit comes before at, other than the
// end of an escape such as \n, %20 or a terminal's colour.
func startsWord(text string, at int) bool {
	if at == 0 || !isAlnum(text[at-1]) {
		return true
	}
	before := text[max(0, at-16):at]
	colour := strings.HasSuffix(before, "m") && strings.HasSuffix(strings.TrimRight(before[:len(before)-1], digits+";"), "[")
	return colour || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%'
}

// An issuer marks its tokens with a prefix.
type issuer struct {
	prefix string
	// length is the least that follows the prefix. That is made of letters, digits and more.
	length int
	more   string
	// keep marks a prefix that is part of an address, and no secret itself.
	keep bool
}

var issuers = [...]issuer{
	{prefix: "sk-", length: 16, more: "_-"}, {prefix: "sk_live_", length: 16}, {prefix: "sk_test_", length: 16},
	{prefix: "rk_live_", length: 16}, {prefix: "rk_test_", length: 16}, {prefix: "whsec_", length: 16},
	{prefix: "ghp_", length: 20}, {prefix: "gho_", length: 20}, {prefix: "ghu_", length: 20}, {prefix: "ghs_", length: 20}, {prefix: "ghr_", length: 20},
	{prefix: "github_pat_", length: 20, more: "_"}, {prefix: "glpat-", length: 16, more: "_-"},
	{prefix: "xoxb-", length: 10, more: "-"}, {prefix: "xoxp-", length: 10, more: "-"}, {prefix: "xoxa-", length: 10, more: "-"},
	{prefix: "xoxr-", length: 10, more: "-"}, {prefix: "xoxs-", length: 10, more: "-"}, {prefix: "xoxc-", length: 10, more: "-"}, {prefix: "xapp-", length: 12, more: "-"},
	{prefix: "npm_", length: 30}, {prefix: "pypi-", length: 40, more: "_-"}, {prefix: "hf_", length: 30}, {prefix: "dop_v1_", length: 30},
	{prefix: "AKIA", length: 16}, {prefix: "ASIA", length: 16}, {prefix: "AIza", length: 30, more: "_-"}, {prefix: "ya29.", length: 20, more: "_-"},
	{prefix: "GOCSPX-", length: 20, more: "_-"}, {prefix: "SG.", length: 40, more: "_-."}, {prefix: "shpat_", length: 30},
	{prefix: "AGE-SECRET-KEY-", length: 30}, {prefix: "eyJ", length: 26, more: "_-."},
	{prefix: "hooks.slack.com/services/", length: 12, more: "/", keep: true},
	{prefix: "/api/webhooks/", length: 30, more: "/_-", keep: true},
	{prefix: ".office.com/webhookb2/", length: 30, more: "/@-", keep: true},
	{prefix: "api.telegram.org/bot", length: 30, more: ":_-", keep: true},
}

func issuedTokens(text string) (found []span) {
	for _, is := range &issuers {
		if len(text) < len(is.prefix)+is.length {
			continue
		}
		done := 0
		each(text, is.prefix, func(from, body int) {
			if from < done || !is.keep && !startsWord(text, from) {
				return
			}
			done = extent(text, body, func(b byte) bool { return isAlnum(b) || strings.IndexByte(is.more, b) >= 0 })
			token := strings.TrimRight(text[body:done], ".")
			if is.keep {
				from = body
			}
			if is.issued(token) {
				found = append(found, span{from: from, to: body + len(token)})
			}
		})
	}
	return found
}

// issued tells a token from a name such as sk-learn-and-friends, and from base64 that happens to begin like one.
func (is issuer) issued(body string) bool {
	switch {
	case len(body) < is.length:
		return false
	case is.prefix == "eyJ":
		return strings.Count(body, ".") >= 2
	case is.prefix == "AKIA" || is.prefix == "ASIA":
		return body == strings.ToUpper(body)
	case is.prefix == "AIza":
		return strings.HasPrefix(body, "Sy") || len(body) <= 40
	}
	return strings.ContainsAny(body, digits) || slices.ContainsFunc(runs(body), func(run string) bool { return len(run) >= 16 })
}

const (
	keyBegin, keyEnd = "-----BEGIN ", "-----END "
	// longestKey bounds the search for the end of a private key.
	longestKey = 16 << 10
)

func privateKeys(text string) (found []span) {
	each(text, keyBegin, func(from, at int) {
		rest := text[at:min(len(text), at+longestKey)]
		kind, body, _ := strings.Cut(rest, "-----")
		if !strings.Contains(kind, "PRIVATE KEY") || len(kind) > 40 {
			return
		}
		start := at + len(rest) - len(body)
		if inside, _, ended := strings.Cut(body, keyEnd+kind+"-----"); ended {
			found = append(found, span{from: from, to: start + len(inside) + len(keyEnd+kind+"-----")})
		} else if n := keyLines(body); n > 0 {
			found = append(found, span{from: from, to: start + n})
		}
	})
	return found
}

// keyLines measures the lines of base64 that begin a key which was cut short.
func keyLines(body string) (n int) {
	for {
		start := extent(body, n, func(b byte) bool { return b <= ' ' })
		if strings.HasPrefix(body[start:], `\n`) {
			start += 2
		}
		end := extent(body, start, func(b byte) bool { return isAlnum(b) || b == '+' || b == '/' || b == '=' })
		if end-start < 16 {
			return n
		}
		n = end
	}
}

// endsValue holds for what no unquoted value has in it.
func endsValue(b byte) bool { return b <= ' ' || b == '"' || b == '\'' || b == '`' || b == '\\' }

// addressPasswords finds the password in scheme://user:password@host, or a token in place of both.
func addressPasswords(text string) (found []span) {
	each(text, "://", func(_, from int) {
		authority := text[from:extent(text, from, func(b byte) bool { return !endsValue(b) && b != '/' })]
		to := strings.LastIndexByte(authority, '@')
		if to < 0 {
			return
		}
		user, password, both := strings.Cut(authority[:to], ":")
		if both && password != user && !isPlaceholder(password) {
			found = append(found, span{from: from + len(user) + 1, to: from + to})
		}
		if len(user) >= 16 && hasRandomRun(user) && !isReference(user) {
			found = append(found, span{from: from, to: from + len(user)})
		}
	})
	return found
}

// credentials finds what follows the scheme of an Authorization header, and a flag such as --password.
func credentials(text string) (found []span) {
	for _, scheme := range [...]string{"Bearer", "bearer", "BEARER", ": Basic", ": basic", ": token", ": Token"} {
		each(text, scheme, func(from, at int) {
			isHeader := strings.EqualFold(text[max(0, from-len("authorization")):from], "authorization")
			// Go's runner writes a space in a test's name as an underscore.
			start := extent(text, at, func(b byte) bool { return b == ' ' || b == '_' })
			value := strings.TrimRight(text[start:extent(text, start, func(b byte) bool { return isAlnum(b) || strings.IndexByte("._~+/=-", b) >= 0 })], ".")
			if start == at || len(value) < 8 || isPlaceholder(value) {
				return
			}
			afterHeader := isHeader || strings.HasSuffix(text[:from], "uthorization: ")
			if afterHeader || scheme[0] != ':' && (hasRandomRun(value) || text[at] == ' ' && hasLetterAndDigit(value)) {
				found = append(found, span{from: start, to: start + len(value)})
			}
		})
	}
	each(text, "--", func(from, at int) {
		if !startsWord(text, from) || at == len(text) || !isLetter(text[at]) {
			return
		}
		end := extent(text, at, func(b byte) bool { return isLetter(b) || b == '-' })
		if !strings.HasPrefix(text[end:], " ") || rate(match.NameWords(text[at:end])) != certain {
			return
		}
		// In a help text, a word in capitals stands for the value.
		v := valueAt(text, end+1)
		if v.couldBeSecret() && v.text[0] != '-' && !consistsOf(v.text, func(b byte) bool { return 'A' <= b && b <= 'Z' }) {
			found = append(found, v.span())
		}
	})
	return found
}
