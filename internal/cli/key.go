package cli

import (
	"context"

	"github.com/spf13/cobra"

	"loopproof/internal/storage/home"
	"loopproof/internal/sys/keys"
)

// A publicKey is the part of a reply that gives this user's.
type publicKey struct {
	PEM  string `json:"public_key"`
	File string `json:"public_key_file"`
}

func publicKeyOf(ring keys.Ring) (publicKey, error) {
	text, file, err := ring.Public()
	return publicKey{string(text), file}, err
}

type keyReply struct {
	envelope
	publicKey
}

func (a *app) keyCommand() command {
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the public key that verifies your bundles",
		Long: "Print this user's Ed25519 public key as PEM, and make the pair if there is none yet. Send it once, by a way that " +
			"the receiver trusts: a key that comes along with a bundle proves nothing.",
		Example:     "  loopproof key > sender.pub",
		Annotations: refuses("run-id", "workdir"),
		Args:        cobra.NoArgs,
	}
	return command{Command: cmd, run: func(context.Context, []string) (reply, error) {
		dir, err := home.Locate()
		if err != nil {
			return nil, err
		}
		key, err := publicKeyOf(keys.Ring{Home: dir})
		if err != nil {
			return nil, err
		}
		return &keyReply{envelope{raw: key.PEM}, key}, nil
	}}
}
