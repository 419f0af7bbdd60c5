package engine_test

import (
	"os"
	"testing"

	"loopproof/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Quick{M: m}.Run()) }
