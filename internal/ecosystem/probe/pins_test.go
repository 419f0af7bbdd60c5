package probe_test

import (
	"strings"
	"testing"

	"loopproof/internal/testkit/ecotest"
)

func TestAPinnedToolchainIsNamedAsTheLikelyCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, text, command, want string }{
		{".nvmrc", "22\n", "npm test", "nvm use"},
		{".nvmrc", "22\n", "cargo test", ""},
		{"package.json", `{"packageManager": "pnpm@10.0.0"}`, "pnpm test", "corepack enable"},
		{"package.json", `{}`, "pnpm test", ""},
		{".envrc", "use flake\n", "cargo test", "direnv allow"},
		{"mise.toml", "[tools]\ngo = '1'\n", "go test ./...", "mise install"},
	} {
		root := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{c.file: c.text})
		remedy := ecotest.Check(t, root, c.command, "PATH="+t.TempDir()).Trouble.Remedy
		ecotest.Equal(t, remedy, strings.Contains(remedy, "which "+c.file+" chooses"), c.want != "")
		ecotest.Contains(t, c.file, remedy, c.want)
	}
}
