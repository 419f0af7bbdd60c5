package jvm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	for _, m := range methods(t, p) {
		first, last := m.body[0], m.body[len(m.body)-1]
		if m.block && (len(m.body) < 2 || last.Text != "}") {
			continue
		}
		fn := ecosystem.Function{Name: m.name.Value(), Line: m.name.Line, Body: first.Start, End: last.End()}
		if m.class != nil {
			fn.Name = m.class.name + "." + fn.Name
		}
		if m.block {
			fn.Body, fn.End = first.End(), last.Start
		}
		switch value, known := kotlinValue(m); {
		case path.Ext(p) == ".java":
			fn.Blank = " if (true) return " + javaValue(m.result) + "; "
		case !known:
			fn.Unblankable = "its Kotlin type is inferred, or has no empty value"
		case m.block:
			fn.Blank = " if (true) return " + value + "; "
		default:
			fn.Blank = "if (true) " + cmp.Or(value, "Unit") + " else "
		}
		found = append(found, fn)
	}
	return found
}

// bareType is a type's name, without its package and arguments.
func bareType(result []lex.Token) string {
	name, _, _ := strings.Cut(lex.Join(result, ""), "<")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// javaValue avoids null where it can, since that would fail a test which only calls the method.
func javaValue(result []lex.Token) string {
	if written := lex.Join(result, ""); strings.HasSuffix(written, "[]") {
		if strings.Contains(written, "<") {
			return "null"
		}
		return "new " + written + "{}"
	}
	value, known := map[string]string{
		"void": "", "boolean": "false", "Boolean": "false", "String": `""`, "CharSequence": `""`,
		"int": "0", "short": "0", "byte": "0", "char": "0", "long": "0", "float": "0", "double": "0",
		"Integer": "0", "Short": "0", "Byte": "0", "Character": "0", "Long": "0L", "Float": "0f", "Double": "0d",
		"BigDecimal": "java.math.BigDecimal.ZERO", "BigInteger": "java.math.BigInteger.ZERO",
		"List": "new java.util.ArrayList<>()", "Collection": "new java.util.ArrayList<>()", "Iterable": "new java.util.ArrayList<>()",
		"Set": "new java.util.HashSet<>()", "Map": "new java.util.HashMap<>()",
		"Optional": "java.util.Optional.empty()", "Stream": "java.util.stream.Stream.empty()",
	}[bareType(result)]
	if !known {
		return "null"
	}
	return value
}

func kotlinValue(m method) (value string, known bool) {
	if len(m.result) == 0 {
		return "", m.block
	}
	if m.result[len(m.result)-1].Text == "?" {
		return "null", true
	}
	value, known = map[string]string{
		"Unit": "", "Boolean": "false", "String": `""`, "CharSequence": `""`, "Char": `' '`,
		"Int": "0", "Short": "0", "Byte": "0", "Long": "0L", "Float": "0f", "Double": "0.0", "BigDecimal": "java.math.BigDecimal.ZERO",
		"List": "emptyList()", "Collection": "emptyList()", "Iterable": "emptyList()", "Set": "emptySet()", "Map": "emptyMap()",
		"MutableList": "mutableListOf()", "MutableSet": "mutableSetOf()", "MutableMap": "mutableMapOf()",
		"Sequence": "emptySequence()", "Array": "emptyArray()", "IntArray": "IntArray(0)", "ByteArray": "ByteArray(0)",
	}[bareType(m.result)]
	return value, known
}

const (
	testAnnotations = match.Words("Test ParameterizedTest RepeatedTest TestFactory TestTemplate")
	offAnnotations  = match.Words("Ignore Disabled")
)

// conditional matches the annotations that run a test only on some platforms.
var conditional = match.Regexp(`^(?:En|Dis)abled(?:On|For|If|In)`)

func declaredTests(t *ecosystem.Tree, p string) (tests []proof.DeclaredTest) {
	for _, m := range methods(t, p) {
		if m.class == nil || m.class.abstract || !m.isTest(t.Text(p)) {
			continue
		}
		annotations := m.annotations
		for c := m.class; c != nil; c = c.outer {
			annotations = slices.Concat(annotations, c.annotations)
		}
		test := proof.DeclaredTest{Name: m.name.Value(), Off: offAnnotations.Any(annotations), Conditional: slices.ContainsFunc(annotations, conditional.Matches)}
		// A report may give only the name that is shown, or that of each case.
		if slices.Contains(annotations, "DisplayName") || !slices.Contains(m.annotations, "Test") && testAnnotations.Any(m.annotations) {
			test.Name = ""
		}
		tests = append(tests, test)
	}
	return tests
}

func (m method) isTest(text string) bool {
	return testAnnotations.Any(m.annotations) || strings.HasPrefix(m.name.Text, "test") && strings.Contains(text, "extends TestCase")
}
