package text

import (
	"bytes"
	"testing"

	"loopproof/internal/core/proof"
)

func FuzzInstructions(f *testing.F) {
	for _, seed := range []string{"", "\ufeffOur advice.\r\n", "Above\n" + beginMark + "\nold\n" + endMark + "\nBelow", beginMark + "\nno end", endMark + beginMark} {
		f.Add([]byte(seed))
	}
	checks, single := []proof.Check{{Name: "test", Command: "make test"}}, func(proof.Check) string { return "" }
	f.Fuzz(func(t *testing.T, old []byte) {
		once, err := Instructions(old, checks, single)
		if err != nil {
			return
		}
		if twice, _ := Instructions(once, checks, single); !bytes.Equal(once, twice) {
			t.Fatalf("%q became %q, and then %q", old, once, twice)
		}
		if _, _, marked := splitInstructions(old); !marked && len(bytes.TrimSpace(old)) > 0 && !bytes.Equal(WithoutInstructions(once), old) {
			t.Fatalf("the owner's text %q came back as %q", old, WithoutInstructions(once))
		}
	})
}
