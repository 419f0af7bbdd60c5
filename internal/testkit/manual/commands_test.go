package manual

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/cli"
)

var (
	mention  = regexp.MustCompile(`(^|([;&|(']| --) *)loopproof( |$)`)
	yamlStep = regexp.MustCompile(`^(- )?run: `)
)

// commandLines picks the lines that call loopproof out of a script, a workflow or a sample of output.
func commandLines(code string) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(code, "\\\n", "")) {
		if line = yamlStep.ReplaceAllString(strings.TrimSpace(line), ""); mention.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// callsIn gives the arguments of each call of loopproof in a line. Every variable is 1.
func callsIn(line string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, err
	}
	shell := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if name == "IFS" {
			return " "
		}
		return "1"
	})}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || err != nil {
			return true
		}
		var words []string
		if words, err = expand.Fields(shell, call.Args...); err != nil {
			return false
		}
		switch handedOn := words[slices.Index(words, "--")+1:]; {
		case words[0] == "loopproof":
			calls = append(calls, words[1:])
		case words[0] == "trap":
			calls, err = callsIn(words[1])
		case len(handedOn) > 0 && handedOn[0] == "loopproof":
			calls = append(calls, handedOn[1:])
		}
		return true
	})
	return calls, err
}

// parse takes arguments as far as the real commands would before they start work.
func parse(args []string) (*cobra.Command, error) {
	root := cli.Commands()
	for _, cmd := range append(Below(root), root) {
		cmd.RunE = func(*cobra.Command, []string) error { return nil }
	}
	if cmd, _, err := root.Find(args); err == nil && cmd.Hidden {
		return cmd, fmt.Errorf("%s is not for users", cmd.CommandPath())
	}
	root.SetHelpFunc(func(*cobra.Command, []string) {})
	root.SetErr(io.Discard)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteC()
	for _, name := range cli.RefusedBy(cmd) {
		if cmd.Flags().Changed(name) {
			return cmd, fmt.Errorf("--%s is refused", name)
		}
	}
	return cmd, err
}

// mustParse returns the commands that the code calls.
func mustParse(t *testing.T, where, code string) (paths []string) {
	t.Helper()
	for _, line := range commandLines(code) {
		calls, err := callsIn(line)
		if err != nil {
			t.Errorf("%s: %s: %v", where, line, err)
		}
		for _, args := range calls {
			cmd, err := parse(args)
			if err != nil {
				t.Errorf("%s: %s: %v", where, line, err)
			}
			paths = append(paths, cmd.CommandPath())
		}
	}
	return paths
}

func TestAWrongCommandIsFound(t *testing.T) {
	for _, line := range []string{
		"loopproof verfy", "- run: loopproof verify --bsae main", "true && loopproof export", "loopproof budget reserv",
		"loopproof run a b", "loopproof run \\\n --max-iterations many", "trap 'loopproof report --nope' EXIT", "loopproof verify --run-id a",
	} {
		calls, err := callsIn(strings.Join(commandLines(line), "\n"))
		if err != nil || len(calls) != 1 {
			t.Fatalf("%s gives the calls %q: %v", line, calls, err)
		}
		if _, err := parse(calls[0]); err == nil {
			t.Errorf("%s parses", line)
		}
	}
}

func TestEveryCommandInACodeBlockParses(t *testing.T) {
	for _, p := range allPages(t) {
		for _, b := range p.blocks {
			mustParse(t, p.name, b.text)
		}
	}
}

var inSentence = regexp.MustCompile(`^loopproof [a-z]`)

// A sentence may leave out arguments, so only the names are held to the commands.
func TestEveryCommandInASentenceExists(t *testing.T) {
	root := cli.Commands()
	for _, p := range allPages(t) {
		for _, span := range p.spans {
			if !inSentence.MatchString(span) {
				continue
			}
			words := strings.Fields(span)[1:]
			cmd, _, err := root.Find(words)
			if err != nil {
				t.Errorf("%s: %s: %v", p.name, span, err)
				continue
			}
			for _, word := range words {
				if name, isFlag := strings.CutPrefix(word, "--"); isFlag && name != "" && name != "help" && cmd.Flag(name) == nil {
					t.Errorf("%s: %s: there is no %s", p.name, span, word)
				}
			}
		}
	}
}

func TestEveryCommandHasAGroupAndAnExample(t *testing.T) {
	root := cli.Commands()
	for _, cmd := range Below(root) {
		if cmd.Parent() == root && cmd.GroupID == "" && cmd.Name() != "completion" {
			t.Errorf("%s is in no group", cmd.CommandPath())
		}
		called := mustParse(t, cmd.CommandPath(), cmd.Example)
		if !slices.ContainsFunc(called, func(path string) bool { return strings.HasPrefix(path+" ", cmd.CommandPath()+" ") }) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
	for _, group := range root.Groups() {
		if parts := strings.Split(group.Title, "`"); len(parts) != 3 || len(mustParse(t, group.ID, parts[1])) == 0 {
			t.Errorf("%q has no example", group.Title)
		}
	}
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	root := cli.Commands()
	var page strings.Builder
	page.WriteString("| For | Command | Does |\n|---|---|---|\n")
	group := ""
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		label := ""
		if cmd.GroupID != group {
			group, label = cmd.GroupID, cmp.Or(cmd.GroupID, "Your shell")
		}
		fmt.Fprintf(&page, "| %s | [`%s`](#%[2]s) | %s |\n", label, cmd.Name(), Escape(cmd.Short))
	}
	page.WriteString("\n## Global flags\n")
	writeFlags(&page, Flags(root.PersistentFlags()))
	commands := Below(root)
	for i, cmd := range commands {
		writeCommand(&page, cmd, commands[:i])
	}
	keepCurrent(t, "docs/reference/commands.md", page.String())
}

func writeCommand(page io.Writer, cmd *cobra.Command, earlier []*cobra.Command) {
	path := strings.Fields(cmd.CommandPath())
	fmt.Fprintf(page, "\n%s %s\n\n`%s`\n", strings.Repeat("#", len(path)), strings.Join(path[1:], " "), cmd.UseLine())
	fmt.Fprintf(page, "\n%s\n", Escape(cmp.Or(cmd.Long, cmd.Short+".")))
	fmt.Fprintf(page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
	flags := Flags(cmd.LocalFlags())
	other, shared := sharedFlags(flags, earlier)
	if own := slices.DeleteFunc(flags, func(f Flag) bool { return slices.Contains(shared, f.Name) }); len(own) > 0 {
		writeFlags(page, own)
	}
	if other != "" {
		fmt.Fprintf(page, "\nAs in [`%s`](#%s): `--%s`.\n", other, anchorOf(other), strings.Join(shared, "`, `--"))
	}
	if refused := cli.RefusedBy(cmd); len(refused) > 0 {
		fmt.Fprintf(page, "\nIt takes no `--%s`.\n", strings.Join(refused, "` or `--"))
	}
}

// sharedFlags finds the earlier command that has the most of these flags, with
// the same meanings. Fewer than three are not worth a reader's detour.
func sharedFlags(flags []Flag, earlier []*cobra.Command) (command string, names []string) {
	for _, cmd := range earlier {
		var same []string
		theirs := Flags(cmd.LocalFlags())
		for _, f := range flags {
			if slices.Contains(theirs, f) {
				same = append(same, f.Name)
			}
		}
		if len(same) >= 3 && len(same) > len(names) {
			command, names = strings.TrimPrefix(cmd.CommandPath(), "loopproof "), same
		}
	}
	return command, names
}

func writeFlags(page io.Writer, flags []Flag) {
	fmt.Fprint(page, "\n| Flag | Meaning |\n|---|---|\n")
	for _, f := range flags {
		fmt.Fprintf(page, "| `%s` | %s |\n", f.Spelling, f.Meaning)
	}
}
