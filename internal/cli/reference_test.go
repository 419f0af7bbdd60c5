package cli

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

func TestTheReferenceHasEveryExitCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	for reason, code := range exitCodes {
		if !regexp.MustCompile(fmt.Sprintf("(?m)^\\| %d \\|.*`%s`", code, reason)).Match(page) {
			t.Errorf("the row of exit %d lacks %s", code, reason)
		}
	}
}
