package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// showHelp fits a command's help to the terminal, and leaves out the global
// flags that the command refuses.
func showHelp(cmd *cobra.Command, _ []string) {
	const usual, narrowest, widest = 80, 60, 110
	page := pageFor(stdout)
	page.Width = min(max(cmp.Or(page.Width, usual), narrowest), widest)
	for paragraph := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short), "\n\n") {
		page.Line("%s\n", paragraph)
	}
	for _, name := range RefusedBy(cmd) {
		cmd.Flag(name).Hidden = true
	}
	cmd.SetUsageTemplate(strings.ReplaceAll(cmd.UsageTemplate(), ".FlagUsages", fmt.Sprint(".FlagUsagesWrapped ", page.Width)))
	fmt.Fprint(cmd.OutOrStdout(), page.String(), cmd.UsageString())
}

// refuseUnknownTopics makes help for a command that does not exist a usage error.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Short = "Explain a command, with its flags and examples"
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}
