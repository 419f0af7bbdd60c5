package redact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"loopproof/internal/sys/match"
)

// known is all that this process has learnt, beside its own environment.
var known knowledge

type knowledge struct {
	mu        sync.Mutex
	variables map[variable]bool
	// names are those that the settings call secret, in upper case.
	names match.Set
	// loose are secrets that are no variable's, such as a token in a command.
	loose map[secret]bool
	// revealed are values that a record once found in a variable, each with its name.
	revealed map[string]string
	// public holds the words in the projects' paths.
	public match.Set
	// built is nil once it is out of date.
	built atomic.Pointer[index]
}

// add puts a new entry in one of k's maps.
func add[M ~map[K]V, K, V comparable](k *knowledge, to *M, key K, value V) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, had := (*to)[key]; had {
		return
	}
	if *to == nil {
		*to = M{}
	}
	(*to)[key] = value
	k.built.Store(nil)
}

// LearnVariables learns an environment other than our own, as NAME=value entries.
func LearnVariables(env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		add(&known, &known.variables, variable{name: name, value: value}, true)
	}
}

// LearnNames makes secrets of the values of more variables, whatever their letter case.
func LearnNames(names ...string) {
	for _, name := range names {
		add(&known, &known.names, strings.ToUpper(strings.TrimPrefix(strings.TrimSpace(name), "$")), true)
	}
}

// LearnSettings learns the secrets that are written out in the texts of a settings
// file. A record that was made under those settings can then be revealed on any machine.
func LearnSettings(texts []string) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	for i, text := range texts {
		for j, s := range merge(shapes(text)) {
			add(&known, &known.loose, secret{value: text[s.from:s.to], source: fmt.Sprintf("settings %x %d %d", sum[:8], i, j)}, true)
		}
	}
}

// A secret is a value that was learnt.
type secret struct {
	value string
	// variable is the name that stands for it, if there is one. ambiguous is set if
	// that name has other values too.
	variable  string
	ambiguous bool
	// source is how another machine can ask for its own copy, or "".
	source string
}

// index returns the secrets, ready to be searched for.
func (k *knowledge) index() *index {
	if x := k.built.Load(); x != nil {
		return x
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	x := newIndex(k.secrets())
	k.built.Store(x)
	return x
}

// secrets puts the files' variables first. Each then has the same name in every
// process, whatever its environment.
func (k *knowledge) secrets() (secrets []secret, isPublic match.Set) {
	variables := slices.Collect(maps.Keys(k.variables))
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		variables = append(variables, variable{name: name, value: value})
	}
	slices.SortFunc(variables, func(a, b variable) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.name, b.name), strings.Compare(a.value, b.value))
	})
	isPublic = match.Set{}
	maps.Copy(isPublic, k.public)
	var parts []secret
	var named []string
	first := map[string]int{}
	for _, v := range variables {
		words := match.NameWords(v.name)
		for _, part := range v.publicParts(words) {
			isPublic[part] = true
		}
		isNamed := k.names[strings.ToUpper(v.name)] && len(v.value) >= shortestNamed
		if isNamed {
			named = append(named, v.value)
		}
		inside := merge(shapes(v.value))
		isToken := len(inside) == 1 && inside[0].to-inside[0].from == len(v.value)
		if isNamed || isToken || v.isSecret(words) {
			s := secret{value: v.value, variable: v.name, source: "$" + v.name}
			if i, seen := first[v.name]; !seen {
				first[v.name] = len(secrets)
			} else if secrets[i].value != v.value {
				s.ambiguous, secrets[i].ambiguous = true, secrets[i].ambiguous || v.inFile
			}
			secrets = append(secrets, s)
		}
		for i, s := range inside {
			parts = append(parts, secret{value: v.value[s.from:s.to], source: fmt.Sprintf("$%s %d", v.name, i)})
		}
	}
	// What the settings name is secret even if it is the name of a user, a database or a folder.
	for _, value := range named {
		delete(isPublic, value)
	}
	for _, value := range slices.Sorted(maps.Keys(k.revealed)) {
		if len(value) >= shortestNamed {
			secrets = append(secrets, secret{value: value, variable: k.revealed[value]})
		}
	}
	loose := slices.SortedFunc(maps.Keys(k.loose), func(a, b secret) int { return strings.Compare(a.value+a.source, b.value+b.source) })
	return slices.Concat(secrets, parts, loose), isPublic
}

func rank(v variable) int {
	if v.inFile {
		return 0
	}
	return 1
}
