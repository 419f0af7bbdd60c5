package golang_test

import (
	"testing"

	"loopproof/internal/testkit/ecotest"
)

var goModule = ecotest.Files{"go.mod": "module m\n", "a_test.go": "package m"}

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"go":                {goModule, "test: go test ./...; lint: go vet ./..."},
		"go without tests":  {ecotest.Files{"go.mod": "module m\n", "a.go": ""}, "typecheck: go build -o /dev/null ./...; lint: go vet ./..."},
		"go fixture module": {goModule.With(ecotest.Files{"testdata/x/go.mod": "broken"}), "test: go test ./...; lint: go vet ./..."},
		"go nested module": {
			goModule.With(ecotest.Files{"sub/go.mod": "module s\n", "sub/a_test.go": ""}),
			"test: go test ./...; test@sub: go test ./...; lint: go vet ./...; lint@sub: go vet ./...",
		},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}
