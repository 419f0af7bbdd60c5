package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

type completionReply struct {
	envelope
	Script string `json:"script"`
}

func completionCommand(root *cobra.Command) command {
	shells := map[string]func(io.Writer) error{
		"bash":       func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"fish":       func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": root.GenPowerShellCompletionWithDesc,
		"zsh":        root.GenZshCompletion,
	}
	cmd := &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for a shell",
		Long: "Print the script that completes commands and flags in bash, zsh, fish or powershell. The .deb installs the first " +
			"three. The one for bash needs the package bash-completion.",
		Example: "  loopproof completion bash > ~/.local/share/bash-completion/completions/loopproof\n" +
			"  loopproof completion fish > ~/.config/fish/completions/loopproof.fish\n" +
			"  loopproof completion zsh > /usr/local/share/zsh/site-functions/_loopproof",
		Annotations: refuses("run-id", "workdir"),
		ValidArgs:   slices.Sorted(maps.Keys(shells)),
		Args:        cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	return command{Command: cmd, run: func(_ context.Context, args []string) (reply, error) {
		var script strings.Builder
		if err := shells[args[0]](&script); err != nil {
			return nil, err
		}
		return &completionReply{envelope{raw: script.String()}, script.String()}, nil
	}}
}

func completeWith(cmd *cobra.Command, flag string, values []string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
