package ecosystem

import "loopproof/internal/sys/match"

// Blanking says how to make one of its functions do nothing, to see whether a test notices.
type Blanking struct {
	// Functions lists the named functions with a body in a file, in order.
	Functions func(t *Tree, p string) []Function
	// Idle matches a body that blanking would not change, or that only says that it is
	// not implemented. It is given the body's tokens, with a space between them.
	Idle *match.Pattern
	// Unbuilt matches output which says that source did not compile or parse.
	Unbuilt *match.Pattern
}

// A Function is a definition in a file's text.
type Function struct {
	// Name follows that of its type or class, and a dot.
	Name string
	Line int
	// Body is the offset at which Blank goes, and End the offset past the last statement.
	Body, End int
	// Blank makes the function return at once. Nothing is deleted, so imports stay used.
	Blank string
	// AfterEnd goes at End. It closes what Blank opens, in a language with no early return.
	AfterEnd string
	// Conditional marks one that is compiled only for some platforms or settings.
	Conditional bool
	// Unblankable says why it has no Blank.
	Unblankable string
}

// Blanked is the text of its file, with the function doing nothing.
func (f Function) Blanked(text string) string {
	return text[:f.Body] + f.Blank + text[f.Body:f.End] + f.AfterEnd + text[f.End:]
}

// Holds reports whether another function of the same file lies in its body.
func (f Function) Holds(other Function) bool { return f.Body < other.Body && other.End <= f.End }

// A Scope is a class or a function, within which names are qualified.
type Scope struct {
	Name string
	End  int
}

// Qualified puts the name of the innermost scope that is open at an offset before a name.
func Qualified(scopes []Scope, offset int, name string) string {
	for i := len(scopes) - 1; i >= 0; i-- {
		if offset < scopes[i].End {
			return scopes[i].Name + "." + name
		}
	}
	return name
}
