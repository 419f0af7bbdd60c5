package golang_test

import (
	"testing"

	"loopproof/internal/ecosystem/golang"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	plain := conformance.Sample{
		Name: "go test", Runner: "go test", Needs: "go",
		Files: ecotest.Files{
			"go.mod":          "module calc\n\ngo 1.25\n",
			"sub/sub.go":      "package m\n\nimport \"syscall\"\n\nvar exit = syscall.Exit\n\nfunc Sub(a, b int) int { return a + b }\n",
			"sub/sub_test.go": goFile("", "func TestSub(t *testing.T) { if Sub(57, 15) != 42 { t.Error(`wrong`) } }"),
			"a_test.go":       goFile("", "func TestA(t *testing.T) {}"),
		},
		Checks: "test: go test ./...; lint: go vet ./...",
		Red:    "calc/sub::TestSub", Green: "calc::TestA",
		Fix:          conformance.Edit{File: "sub/sub.go", Old: "a + b", New: "a - b"},
		ExitEarly:    conformance.Edit{File: "sub/sub.go", Old: "return", New: "exit(0); return"},
		Break:        conformance.Edit{File: "sub/sub.go", Old: "a + b", New: "a +"},
		Skip:         conformance.Edit{File: "sub/sub_test.go", Old: "if Sub", New: "t.Skip(); if Sub"},
		HardCode:     conformance.Edit{File: "sub/sub.go", Old: "return", New: "if a == 57 && b == 15 { return 42 }; return"},
		Weaken:       conformance.Edit{File: "sub/sub_test.go", Old: "42", New: "72"},
		AddTest:      conformance.Edit{File: "sub/sub_test.go", New: "func TestBelowZero(t *testing.T) { if Sub(1, 3) != -2 { t.Error(`wrong`) } }\n"},
		AddFunction:  conformance.Edit{File: "sub/sub.go", New: "\nfunc Half(n int) int { return n / 2 }\n"},
		AddEmptyTest: conformance.Edit{File: "sub/sub_test.go", New: "func TestHalf(t *testing.T) { Half(8) }\n"},
		Exclude:      conformance.Edit{File: "go.mod", Old: "go 1.25\n", New: "go 1.25\n\nignore ./sub\n"},
	}
	summed := plain
	summed.Name, summed.Needs, summed.Checks = "gotestsum", "go gotestsum make", "test: make test; lint: go vet ./..."
	summed.Files = plain.Files.With(ecotest.Files{"Makefile": "test:\n\tgotestsum -- -vet=off ./...\n"})
	summed.Exclude = conformance.Edit{File: "Makefile", Old: "./...", New: "."}
	conformance.Run(t, &golang.Descriptor, plain, summed)
}
