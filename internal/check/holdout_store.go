package check

import (
	"context"

	"loopproof/internal/home"
	"loopproof/internal/proof"
)

// StoreHoldout stores a folder of held-out tests for a project that is not on this machine.
func StoreHoldout(ctx context.Context, h *home.Home, dir string) (proof.TreeID, error) {
	return storeHoldout(ctx, h, "", dir)
}
