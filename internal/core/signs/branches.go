package signs

import (
	"slices"
	"strings"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A branch picks a result by comparing with literals: an if, an arm of a switch,
// a "?" or an entry of a table.
type branch struct {
	code span
	// family is shared by the branches of one table, switch or chain of ifs.
	family string
	// keys are the values that it compares with, and fragments those that it looks for inside its input.
	keys, fragments []phrase
	// byLength means that it asks for an input of one exact length.
	byLength bool
	// constant means that its result is spelled out, or is an error. answer is the literals of a spelled result.
	constant bool
	answer   phrase
	// fails means that its result makes an error, and returns it.
	fails bool
	// asks is the code that says what is compared: its condition, or the head of its switch.
	asks span
}

// inputs are the telling values among its keys and fragments.
func (b branch) inputs() []phrase {
	return match.Filter(slices.Concat(b.keys, b.fragments), phrase.telling)
}

func (f *File) branches() (all []branch) {
	tables := f.tableNames()
	for i := range f.tokens {
		switch {
		case f.is(i, "if elif elsif"):
			all = append(all, f.ifBranch(i))
		case f.is(i, "?") && !f.is(i+1, ": ; . ) ,"):
			guard := f.since(i, "return = => , : ?")
			all = append(all, f.guarded(guard, f.until(i+1, ": ,")))
		case f.is(i, "case when") && !f.is(i+1, "( {"), f.is(i, "case"):
			keys := f.until(i+1, ": => -> then")
			all = append(all, f.arm(keys, f.bodyAfter(keys.to), f.functionAt(i).Name+" switch"))
		case f.is(i, "=> ->") && f.inMatch(i):
			all = append(all, f.arm(f.since(i, ", }"), f.bodyAfter(i), f.functionAt(i).Name+" switch"))
		case f.is(i, "return") && f.is(f.until(i+1, "|| or ? if").to, "|| or"): // "return x == 5 || general(x)"
			all = append(all, f.shortCuts(f.until(i+1, ""))...)
		case f.is(i, "replace replaceAll ReplaceAll gsub") && f.is(i+1, "("):
			if arguments := f.elements(i + 1); len(arguments) > 1 {
				all = append(all, f.arm(arguments[len(arguments)-2], arguments[len(arguments)-1], f.functionAt(i).Name+" replace"))
			}
		case f.is(i, "def defp") && f.is(i+2, "("):
			all = append(all, f.clause(i))
		case f.is(i, "{ ["):
			all = append(all, f.entries(i, tables[i])...)
		}
	}
	return match.Filter(all, func(b branch) bool { return len(b.inputs()) > 0 || b.byLength })
}

// clause is one definition of a function that has several, as in "def cost(37), do: 74".
func (f *File) clause(i int) branch {
	body := f.next(i + 2)
	for f.is(body, ", do :") {
		body++
	}
	b := f.newBranch(span{i, body}, f.bodyAfter(body), f.at(i+1).Text+" clauses")
	b.keys = f.members(i + 2)
	return b
}

// shortCuts reads each alternative of a condition as a branch whose result is true.
func (f *File) shortCuts(condition span) (all []branch) {
	for i := condition.from; i < condition.to; {
		guard := f.until(i, "|| or")
		b := f.guarded(guard, span{guard.to, guard.to})
		b.constant = true
		all, i = append(all, b), guard.to+1
	}
	return all
}

// inMatch reports whether i stands directly in the braces of a match.
func (f *File) inMatch(i int) bool {
	open := f.outer[i]
	return f.is(open, "{") && f.is(f.since(open, "match when").from-1, "match when")
}

func (f *File) ifBranch(i int) branch {
	guard := f.until(i+1, ": { then return else")
	// The braces of "x == []int{1, 2}" belong to the condition.
	for f.is(guard.to, "{") && f.is(f.next(guard.to), "{ : && || and or") {
		guard.to = f.until(f.next(guard.to), ": { then return").to
	}
	if end := f.next(i + 1); f.is(i+1, "(") && f.isName(end) && !f.is(end, "and or in is not") {
		guard.to = end
	}
	if f.startsLine(i) || f.is(i-1, "else = return { } ; ( =>") {
		return f.guarded(guard, f.bodyAfter(guard.to))
	}
	return f.guarded(guard, f.since(i, "return = else ,")) // "return 3 if x == 5"
}

// bodyAfter is the value that the first statement after a condition returns or assigns.
func (f *File) bodyAfter(i int) span {
	for f.is(i, ": => -> then {") {
		i++
	}
	if f.is(i, "return") {
		return f.until(i+1, "else if case default end")
	}
	if assigns := f.until(i, "= ( ,").to; f.is(assigns, "=") {
		i = assigns + 1
	}
	return f.until(i, "else if case default end ,")
}

func (f *File) newBranch(guard, result span, family string) branch {
	b := branch{code: span{min(guard.from, result.from), max(guard.to, result.to)}, family: family, constant: f.isConstant(result)}
	if b.constant {
		b.answer = f.phraseOf(result)
	}
	b.constant = b.constant || f.is(result.from, "raise throw panic")
	for i := result.from; i < result.to; i++ {
		b.fails = b.fails || makesError(f.at(i)) && f.is(i+1, "( .")
	}
	return b
}

// arm is a branch whose keys are spelled out, with commas or bars between them.
func (f *File) arm(keys, result span, family string) branch {
	b := f.newBranch(keys, result, family)
	b.asks = f.switchHead(keys.from)
	for i := keys.from; i < keys.to; {
		key := f.until(i, ", | : => -> then")
		key.to = min(key.to, keys.to)
		if p := f.phraseOf(key); f.isConstant(key) && len(p) > 0 && !f.is(key.from+1, ".. ..= ...") {
			b.keys = append(b.keys, p)
		}
		i = key.to + 1
	}
	if len(b.keys) == 0 && f.is(keys.from-1, "case when") {
		return f.guarded(keys, result)
	}
	return b
}

// switchHead is what the nearest switch before an arm asks about.
func (f *File) switchHead(arm int) span {
	for i := arm - 2; i >= max(f.functionAt(arm).body, arm-largest); i-- {
		if head := f.until(i+1, "{ : when"); f.is(i, "switch match") || f.is(i, "case") && f.is(head.to, "when") {
			return head
		}
	}
	return span{}
}

var (
	equality  = match.Regexp(`(?i)^(?:\w*equals?\w*|eql?\??|has|includes?\??|contains)$`)
	substring = match.Regexp(`(?i)^(?:(?:starts?|ends?)_?with\??|has(?:prefix|suffix)|includes?\??|contains)$`)
)

// guarded is a branch under a condition.
func (f *File) guarded(guard, result span) branch {
	b := f.newBranch(guard, result, f.functionAt(guard.from).Name+" if "+strings.Join(f.subjects(guard), " "))
	b.asks = guard
	for i := guard.from; i < guard.to; i++ {
		switch name := f.at(i).Text; {
		case f.is(i, "! not != !==") && !f.is(i-1, "vec matches"):
			return branch{}
		case f.is(i, "== ==="):
			f.readComparison(&b, f.since(i, "&& || and or if elif elsif case when return = ? : ,"), f.until(i+1, "&& || and or ? : , then return else {"), guard)
		case f.is(i, "in"):
			b.fragments = append(b.fragments, f.constants(span{i - 1, i})...)
			b.keys = append(b.keys, f.members(i+1)...)
		case f.isName(i) && f.is(i+1, "(") && (substring.Matches(name) || equality.Matches(name)):
			arguments := f.constants(f.elements(i + 1)...)
			if substring.Matches(name) {
				b.fragments = append(b.fragments, arguments...)
			} else {
				b.keys = append(b.keys, arguments...)
			}
			if f.is(i-2, "]") {
				b.keys = append(b.keys, f.members(f.partner[i-2])...)
			}
			b.keys = append(b.keys, f.constants(span{i - 2, i - 1})...)
		}
	}
	return b
}

// subjects are the names that a condition asks about. Ifs with the same subjects are one chain.
func (f *File) subjects(guard span) []string {
	var names []string
	for i := guard.from; i < guard.to; i++ {
		if f.isName(i) && !f.is(i, "and or in is") {
			names = append(names, f.at(i).Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *File) readComparison(b *branch, left, right, guard span) {
	if f.is(right.to, "{") {
		right.to = f.next(right.to)
	}
	left.from, right.to = max(left.from, guard.from), min(right.to, guard.to)
	keys := f.constants(left, right)
	for i := left.from; i < left.to; i++ {
		switch {
		case f.is(i, "typeof % &"):
			return
		case f.is(i, "len length size"):
			b.byLength = b.byLength || slices.ContainsFunc(keys, phrase.telling)
			return
		}
	}
	b.keys = append(b.keys, keys...)
}

// constants lists the values of those spans that spell one out.
func (f *File) constants(spans ...span) (all []phrase) {
	for _, s := range spans {
		if p := f.phraseOf(s); len(p) > 0 && f.isConstant(s) {
			all = append(all, p)
		}
	}
	return all
}

// members lists the values in the group that opens at i, if one does.
func (f *File) members(i int) []phrase {
	if !f.is(i, "( [ {") {
		return nil
	}
	return f.constants(f.elements(i)...)
}

// tableNames names the groups in which something is looked up by a variable, by
// their opening brackets. Any other map is a record, whose keys are no inputs.
func (f *File) tableNames() map[int]string {
	names, lookedUp := map[int]string{}, match.Set{}
	for i, t := range f.tokens {
		key := i + 2
		if f.is(i+1, ". ?.") && f.is(i+2, "get fetch getOrDefault") && f.is(i+3, "(") {
			key = i + 4
		} else if !f.is(i+1, "[") {
			continue
		}
		if _, spelled := valueOf(f.at(key)); spelled || f.is(key, ": ]") {
			continue
		}
		if lookedUp[t.Text] = true; f.is(i, "}") {
			names[f.partner[i]] = f.functionAt(i).Name + " table"
		}
	}
	for name, s := range f.assignments() {
		for i := s.from; i < s.to; i++ {
			// A list of pairs is a table however it is searched.
			if f.is(i, "{") && lookedUp[name] || f.is(i, "[") && f.is(i+1, "( [") {
				names[i] = name
			}
			if f.is(i, "[ {") {
				i = f.next(i) - 1
			}
		}
	}
	return names
}

// entries reads the table that opens at i: "key: value" or "(key, value)", with commas between.
func (f *File) entries(i int, name string) (all []branch) {
	if name == "" {
		return nil
	}
	for _, e := range f.elements(i) {
		key, value := f.until(e.from, ": => ,"), e
		if value.from = key.to + 1; key.to >= e.to {
			pair := f.elements(e.from)
			if len(pair) < 2 {
				continue
			}
			value = pair[len(pair)-1]
			key = span{e.from + 1, value.from - 1}
		}
		b := f.newBranch(key, value, name)
		if b.keys = f.constants(key); key.to == key.from+1 && f.at(key.from).Kind == lex.Name {
			b.keys = []phrase{{f.at(key.from).Text}}
		}
		all = append(all, b)
	}
	return all
}
