package jvm

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// An element is one of a POM's, with its place in the text.
type element struct {
	name, text        string
	start, inner, end int
	children          []*element
}

// readPOM gives an element that spans the text and holds the project, or nil if the text is no XML.
func readPOM(text string) *element {
	const deepest = 100
	decoder := xml.NewDecoder(bytes.NewReader(asASCII(text)))
	decoder.Strict, decoder.CharsetReader = false, func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	open := []*element{{end: len(text)}}
	for last := 0; len(open) < deepest; {
		token, err := decoder.Token()
		at, top := int(decoder.InputOffset()), open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			e := &element{name: t.Name.Local, start: last, inner: at}
			top.children, open, last = append(top.children, e), append(open, e), at
		case xml.EndElement:
			top.end, top.text, open, last = at, strings.TrimSpace(top.text), open[:len(open)-1], at
		case xml.CharData:
			top.text += string(t)
		}
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return top
		} else if err != nil {
			break
		}
	}
	return nil
}

// asASCII lets a POM in any encoding be read, with its offsets as they are. One in UTF-8 stays whole.
func asASCII(text string) []byte {
	data := []byte(text)
	if !utf8.Valid(data) {
		for i, c := range data {
			if c >= utf8.RuneSelf {
				data[i] = '?'
			}
		}
	}
	return data
}

// child is the element at a path below it, or an empty one.
func (e *element) child(names ...string) *element {
	if e == nil {
		return &element{}
	}
	if len(names) == 0 {
		return e
	}
	if i := slices.IndexFunc(e.children, func(c *element) bool { return c.name == names[0] }); i >= 0 {
		return e.children[i].child(names[1:]...)
	}
	return &element{}
}

func (e *element) meaning() string {
	var all strings.Builder
	for _, c := range e.children {
		all.WriteString(c.meaning())
	}
	return "<" + e.name + " " + e.text + all.String() + ">"
}

func artifactName(t *ecosystem.Tree, manifest string) string {
	if path.Base(manifest) != "pom.xml" {
		return ""
	}
	return readPOM(t.Text(manifest)).child("project", "artifactId").text
}

// modulesOf lists the POMs of a POM's own modules, under any of its profiles.
func modulesOf(pom, text string) (poms []string) {
	project := readPOM(text).child("project")
	for _, holder := range append([]*element{project}, project.child("profiles").children...) {
		for _, module := range slices.Concat(holder.child("modules").children, holder.child("subprojects").children) {
			p := path.Join(slash.Dir(pom), module.text)
			if path.Ext(p) != ".xml" {
				p = path.Join(p, "pom.xml")
			}
			poms = append(poms, p)
		}
	}
	return poms
}

// reactor lists the folder of a POM, and then those of all the modules below it.
func reactor(pom string, read func(string) string) (dirs []string) {
	seen := match.Set{}
	for queue := []string{pom}; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !seen[slash.Dir(p)] {
			seen[slash.Dir(p)], dirs = true, append(dirs, slash.Dir(p))
			queue = append(queue, modulesOf(p, read(p))...)
		}
	}
	return dirs
}

var (
	judgingPlugin = match.Regexp(`surefire|failsafe|scalatest|kotest|jacoco|pitest|checkstyle|spotbugs|pmd|spotless|ktlint|detekt`)
	// pomContainer matches the paths of the elements that may hold check parts. A profile's are like the project's.
	pomContainer = match.Regexp(`^(?:|/project(?:/profiles|/properties|/modules|/build(?:(?:/pluginManagement)?(?:/plugins(?:/plugin(?:/configuration|/executions)?)?)?))?)$`)
)

// pomRules say which elements of one POM are check parts.
type pomRules struct {
	// steers reports whether a property has a say in the checks.
	steers func(name string) bool
	// dropped are the modules that are no longer built, though they are still there.
	dropped match.Set
}

func (rules pomRules) parse(text string) (*node, bool) {
	root := readPOM(text)
	if root == nil {
		return nil, false
	}
	return rules.node(root, &element{}, ""), true
}

func (rules pomRules) node(e, parent *element, at string) *node {
	if at == "/project/profiles/profile" {
		at = "/project"
	}
	n := &node{key: e.name + " " + e.child("artifactId").text + e.child("id").text, start: e.start, inner: e.inner, end: e.end}
	if e.name == "module" {
		n.key += e.text
	}
	if n.judges = rules.judges(e, parent, at); n.judges {
		n.meaning = e.meaning()
	}
	if e.inner == e.end && at != "" {
		n.inner = -1
	}
	if n.judges || !pomContainer.Matches(at) {
		return n
	}
	for _, c := range e.children {
		n.children = append(n.children, rules.node(c, e, at+"/"+c.name))
	}
	numbered(n.children)
	// Whether a profile is active matters as much as what it says.
	if i := slices.IndexFunc(e.children, func(c *element) bool { return c.name == "activation" }); i >= 0 && n.holdsChecks() {
		n.children[i].judges, n.children[i].meaning = true, e.children[i].meaning()
	}
	return n
}

func (rules pomRules) judges(e, parent *element, at string) bool {
	switch parent.name {
	case "properties":
		return rules.steers(e.name)
	case "modules":
		return rules.dropped[e.text]
	case "plugin":
		return judgingPlugin.Matches(parent.child("artifactId").text) && !match.Words("groupId artifactId version").Has(e.name)
	case "executions":
		// Any plug-in can be bound to the tests, as the compiler's default-testCompile is.
		return speaksOfTests(e.child("id").text + " " + e.child("phase").text + " " + e.child("goals").meaning())
	case "build", "configuration":
		return speaksOfTests(e.name) || match.Words("skip skipMain").Has(e.name)
	}
	return at == "/project/packaging" && e.text == "pom" && len(parent.child("modules").children) == 0
}
