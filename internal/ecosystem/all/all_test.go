package all_test

import (
	"os"
	"path/filepath"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

// A member that detects checks must also run the whole suite, on its own samples.
func TestEveryMemberConforms(t *testing.T) {
	t.Parallel()
	for _, d := range all.Ecosystems.Members {
		t.Run(d.Name, func(t *testing.T) {
			conformance.Data(t, d)
			wanted := "descriptor.go"
			if d.Detect != nil {
				wanted = "conformance_test.go"
			}
			if _, err := os.Stat(filepath.Join("..", d.Name, wanted)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEveryFolderIsRegistered(t *testing.T) {
	t.Parallel()
	found, err := filepath.Glob("../*/descriptor.go")
	ecotest.Must(t, err)
	ecotest.Equal(t, "members", len(all.Ecosystems.Members), len(found))
}
