package golang

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/shell"
)

func singleTest(tool string, _ proof.Check) string {
	if tool == "go:test" || tool == gotestsum {
		return "go test ./... -run '^TestName$'"
	}
	return ""
}

func readable(c shell.Command) bool {
	return (formatters + " go staticcheck golangci-lint").Has(c.Name())
}

// listsUnformatted passes over a formatter that also rewrites the files, which has no complaint left.
func listsUnformatted(c shell.Call) bool {
	return c.Is(formatters) && !c.Args.Has("-w") && c.Args.Has("-l", "-d")
}

func handsOn(c shell.Command) int {
	if c.Name() != "go" {
		return -1
	}
	return slices.Index(c, "run")
}

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "go", "gofmt":
		return "Install Go from https://go.dev/dl, at the version that go.mod asks for or later."
	case "staticcheck":
		return "Install it with `go install honnef.co/go/tools/cmd/staticcheck@latest`."
	case "gotestsum":
		return "Install it with `go install gotest.tools/gotestsum@latest`."
	case "golangci-lint":
		return "Install golangci-lint from https://golangci-lint.run."
	}
	return ""
}
