package redact

import (
	"strings"

	"loopproof/internal/sys/match"
)

// loginPairs finds the password in user:password where no scheme comes before it: in
// MySQL's user:password@tcp(host), and after curl's -u. It also finds the one after mysql's -p.
func loginPairs(text string) (found []span) {
	password := func(from, to int) {
		user, rest, _ := strings.Cut(text[from:to], ":")
		if v := (value{text: rest, from: to - len(rest), quoted: true}); rest != user && v.couldBeSecret() {
			found = append(found, v.span())
		}
	}
	for _, network := range [...]string{"@tcp(", "@unix("} {
		each(text, network, func(to, _ int) {
			from := to
			for from > max(0, to-256) && !endsValue(text[from-1]) {
				from--
			}
			password(from, to)
		})
	}
	for _, flag := range [...]string{" -u ", " --user "} {
		each(text, flag, func(at, from int) {
			// To other programs, the same flag gives a user and a group.
			if strings.Contains(lineBefore(text, at), "curl") {
				v := valueAt(text, from)
				password(v.from, v.span().to)
			}
		})
	}
	each(text, " -p", func(at, from int) {
		// After a space comes the name of a database.
		if from < len(text) && text[from] != ' ' && match.ContainsAny(lineBefore(text, at), "mysql ", "mysqldump ", "mysqladmin ", "mariadb ", "mariadb-dump ") {
			v := valueAt(text, from)
			if v.quoted = true; v.couldBeSecret() {
				found = append(found, v.span())
			}
		}
	})
	return found
}

func lineBefore(text string, at int) string {
	line := text[max(0, at-512) : at+1]
	return line[strings.LastIndexByte(line, '\n')+1:]
}

// cookies finds the random values in a Cookie or Set-Cookie header, such as a session's.
func cookies(text string) (found []span) {
	done := 0
	each(text, "ookie: ", func(_, at int) {
		if at < done {
			return
		}
		at = extent(text, at, func(b byte) bool { return b == '"' || b == '\'' })
		done = extent(text, at, func(b byte) bool { return b == ' ' || !endsValue(b) })
		for pair := range strings.SplitSeq(text[at:done], ";") {
			name, rest, _ := strings.Cut(pair, "=")
			rest, _, _ = strings.Cut(rest, " ")
			if v := (value{text: rest, from: at + len(name) + 1, quoted: true}); v.couldBeSecret() && hasRandomRun(rest) {
				found = append(found, v.span())
			}
			at += len(pair) + 1
		}
	})
	return found
}

// elements finds the text of an XML element such as <password>.
func elements(text string) (found []span) {
	each(text, "</", func(to, at int) {
		name := text[at:extent(text, at, func(b byte) bool { return match.IsWordByte(b) || b == '-' || b == '.' })]
		if len(name) < 3 || rate(match.NameWords(name)) != certain {
			return
		}
		before := text[max(0, to-512):to]
		if i := strings.LastIndex(before, "<"+name+">"); i >= 0 {
			inside := before[i+len(name)+2:]
			if v := (value{text: inside, from: to - len(inside), quoted: true}); v.couldBeSecret() && !strings.ContainsAny(inside, "< \n") {
				found = append(found, v.span())
			}
		}
	})
	return found
}
