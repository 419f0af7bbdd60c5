// Package manual words the commands for docs/reference/commands.md and the man pages. Its
// tests hold README.md and docs/ to the product, and with -update write the
// parts of them that are generated.
package manual

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Below lists the commands that help shows under cmd, each before its own.
func Below(cmd *cobra.Command) (all []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			all = append(append(all, sub), Below(sub)...)
		}
	}
	return all
}

// A Flag is one as a reader meets it.
type Flag struct {
	Name string
	// Spelling is as it is typed, such as "--base REVISION". Meaning is Markdown.
	Spelling, Meaning string
}

// Flags lists those that help shows.
func Flags(set *pflag.FlagSet) (flags []Flag) {
	set.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, meaning := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "[]", "false"}, f.DefValue) {
			meaning += " (default " + f.DefValue + ")"
		}
		spelling := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			spelling = "-" + f.Shorthand + ", " + spelling
		}
		flags = append(flags, Flag{f.Name, spelling, Escape(meaning)})
	})
	return flags
}

var escapes = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`)

// Escape keeps plain text from being read as Markdown, but for its code spans.
func Escape(plain string) string {
	parts := strings.Split(plain, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = escapes.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
