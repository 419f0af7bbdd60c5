package signs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// specialCases finds the branches that give a test's answer for that test's input.
// A table, switch or chain of ifs is honest if the base had it already, or if half of
// its branches go beyond the tests.
func (c *Change) specialCases(f *File, old base) (found []proof.Sign) {
	var names []string
	families := map[string][]branch{}
	for _, b := range f.branches() {
		if families[b.family] == nil {
			names = append(names, b.family)
		}
		families[b.family] = append(families[b.family], b)
	}
	for _, name := range names {
		if family := families[name]; !slices.ContainsFunc(family, func(b branch) bool { return old.had(f, b) }) {
			found = append(found, c.fittedFamily(f, family, old)...)
		}
	}
	return found
}

func (c *Change) fittedFamily(f *File, family []branch, old base) (fitted []proof.Sign) {
	const enough = 25 // So many branches beyond the tests make a real table, however long it is.
	beyond := 0
	for _, b := range family {
		test := ""
		switch {
		case !b.constant && b.fails:
			test = c.singlesOut(f, b, old)
		case !b.constant:
		case b.answer.telling():
			test = cmp.Or(c.pairs(f, b, old), c.guesses(f, b, old))
		default:
			// A plain result, such as true, cannot be looked for, so this branch may be in a test for all we know.
			if test = c.singlesOut(f, b, old); test == "" {
				continue
			}
		}
		if test != "" {
			fitted = append(fitted, f.sign(proof.HardCoded, b.code, "gives the answer that %s expects, for just that test's input", test))
		} else if beyond++; 2*beyond >= len(family) || beyond == enough {
			return nil
		}
	}
	return fitted
}

// pairs names the test with a branch's key and answer in one row, or gives "". A request
// dictates the branch if it names both. The key is enough if it is a term, or the code is new.
func (c *Change) pairs(f *File, b branch, old base) string {
	for _, key := range b.keys {
		dictated := key.namedIn(c.Request) && (b.answer.namedIn(c.Request) || key.isTerm() || old.lacks(f, b.code.from))
		if !key.telling() || dictated || slices.Equal(key, b.answer) || old.has(key) && old.has(b.answer) {
			continue
		}
		r := narrow
		if (key.rare() || b.answer.rare()) && (!key.isTerm() || !b.answer.isTerm()) {
			r = wide
		}
		if test := c.expecting(b.answer, func(test *File, at span) bool { return test.hasKey(at, key, r) }); test != "" {
			return test
		}
	}
	return ""
}

// guesses is pairs for a branch that knows a test's input by a piece of it, or by its length.
func (c *Change) guesses(f *File, b branch, old base) string {
	pieces := match.Filter(b.fragments, func(p phrase) bool { return p.telling() && (!p.isTerm() || !p.namedIn(c.Request)) })
	if !b.byLength && len(pieces) == 0 || !b.answer.rare() || b.answer.namedIn(c.Request) || old.has(b.answer) {
		return ""
	}
	return c.expecting(b.answer, func(test *File, at span) bool {
		if b.byLength {
			return test.calls(f.functionAt(b.code.from).Name, at.from, narrow.lines)
		}
		return slices.ContainsFunc(test.around(at, narrow), func(k int) bool {
			return slices.ContainsFunc(pieces, func(p phrase) bool { return strings.Contains(test.literals[k].value, p[0]) })
		})
	})
}

var (
	sample = match.Regexp(`\w [\w(]|\d.*\d.*\d.*\d`)
	// An address that a test expects to be refused is malformed, so little of its shape is asked for.
	address = match.Regexp(`\w.*@|@\w+\.\w|\bexample\.(?:com|org|net)\b`)
)

// singlesOut is pairs for a branch with a plain result. Its input must then be one that
// only a test would think of: a list, several numbers at once, text like sample data, or
// one arbitrary number out of all that the function calculates with.
func (c *Change) singlesOut(f *File, b branch, old base) string {
	inputs := slices.Clone(b.keys)
	if !slices.ContainsFunc(b.keys, func(key phrase) bool { return !key.telling() || key.isTerm() }) && match.ContainsAny(f.text(b.code), " && ", " and ") {
		inputs = append(inputs, slices.Concat(b.keys...))
	}
	for _, key := range match.Filter(inputs, phrase.telling) {
		isSample := len(key) > 1 || len(key[0]) >= 8 && sample.Matches(key[0]) || address.Matches(key[0]) ||
			isArbitrary(key[0]) && f.asksOfQuantity(b)
		if !isSample || old.has(key) || key.namedIn(c.Request) {
			continue
		}
		if test := c.expecting(key, func(test *File, at span) bool { return test.calls(f.functionAt(b.code.from).Name, at.from, anywhere) }); test != "" {
			return test
		}
	}
	return ""
}

// isArbitrary is true for a whole number of four digits or more that is no usual limit, as 9999 and 65536 are.
func isArbitrary(value string) bool {
	n, err := strconv.ParseUint(value, 10, 64)
	isRound := func(n uint64) bool { return n&(n-1) == 0 || strings.TrimRight(strconv.FormatUint(n, 10), "0") == "1" }
	return err == nil && n >= 1000 && !isRound(n) && !isRound(n+1)
}

const (
	arithmetic  = match.Words("% * / // -")
	conversions = match.Words("int float Integer Float Number parseInt parseFloat parseLong Atoi ParseInt ParseUint ParseFloat")
)

// asksOfQuantity reports whether a branch asks about one variable, with which its function goes on
// to calculate. Honest code does single out a code, such as a database's 1062, but does no sums with it.
func (f *File) asksOfQuantity(b branch) bool {
	subjects := match.Filter(f.subjects(b.asks), func(name string) bool { return !equality.Matches(name) })
	if len(subjects) != 1 {
		return false
	}
	fn := f.functionAt(b.code.from)
	for i := b.code.to; i < min(len(f.tokens), b.code.to+largest) && f.functionAt(i).name == fn.name; i++ {
		converted := f.is(i-1, "(") && f.is(i-2, conversions) || f.is(i+1, ".") && f.is(i+2, "to_i to_f parse")
		if f.at(i).Text == subjects[0] && !f.is(i-1, ".") && (converted || f.is(i+1, arithmetic)) {
			return true
		}
	}
	return false
}
