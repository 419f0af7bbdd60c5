package agent

import (
	"strings"
	"testing"
)

func TestOutputIsRedactedBeforeItIsCut(t *testing.T) {
	const secret = "0123456789abcdefghijklmnopqrstuv"
	if got := redactedTail("ghp_"+secret+strings.Repeat(" ", maxOutput-20), maxOutput); strings.Contains(got, "qrstuv") {
		t.Error("a secret across the cut was kept")
	}
}
