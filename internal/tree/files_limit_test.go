package tree

import (
	"strings"
	"testing"
)

func TestAnAssetIsNotReadIntoMemory(t *testing.T) {
	files := newStore(t).Files(&Tree{entries: []Entry{{Path: "asset", Size: maxRead + 1}}})
	if _, err := files.ReadFile("asset"); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Fatalf("got %v", err)
	}
}
