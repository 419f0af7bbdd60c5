package manual

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/ecosystem"
	ecosystems "loopproof/internal/ecosystem/all"
)

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func header(cells ...string) string {
	return row(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}

func spans(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func yesOrNo(is bool) string {
	if is {
		return "Yes"
	}
	return "No"
}

func TestTheTableOfEcosystemsIsCurrent(t *testing.T) {
	table := header("Ecosystem", "Source files", "Manifests", "Each test's result is read from", "New functions are blanked")
	for _, d := range ecosystems.Ecosystems.Members {
		// A task runner has no language, and the others without Detect only name files.
		if d.Detect == nil || d.WrapsOthers {
			continue
		}
		code := cmp.Or(d.Borrows, d)
		var extensions []string
		for _, language := range code.Languages {
			extensions = append(extensions, language.Extensions.List()...)
		}
		table += row(d.Name, spans(extensions), spans(d.Layout.Manifests.List()), resultsOf(d), yesOrNo(code.Blanking.Functions != nil))
	}
	keepCurrent(t, "docs/reference/ecosystems.md", table)
}

func resultsOf(d *ecosystem.Descriptor) string {
	var sources []string
	for _, runner := range d.Results.Runners {
		sources = append(sources, runner.Name)
	}
	if reports := append(d.Results.ReportFolders.List(), d.Results.ReportFiles.List()...); len(reports) > 0 {
		sources = append(sources, "JUnit XML in "+spans(reports))
	}
	return strings.Join(sources, ", ")
}

func TestTheTablesOfAgentsAreCurrent(t *testing.T) {
	builders := header("`run --agent`", "Starts", "Reports money")
	hosts := header("`init --agent`", "Hooks file", "Oldest version", "Before the hooks fire")
	for _, d := range agents.Known() {
		switch {
		case d.Launcher != nil:
			builders += row("`"+d.Name+"`", d.Title, yesOrNo(d.Launcher.ReportsMoney))
		case d.Adapt != nil:
			builders += row("`"+d.Name+":COMMAND`", "[Any other agent](#any-other-agent)", yesOrNo(d.Adapt("COMMAND").Launcher.ReportsMoney))
		}
		if d.Hooks != nil {
			hosts += row("`"+d.Name+"`", "`"+d.Hooks.File+"`", oldestVersion(d.Hooks), Escape(d.Hooks.TrustAdvice))
		}
	}
	keepCurrent(t, "docs/reference/agents.md", fmt.Sprintf("%s\n%s", builders, hosts))
}

func oldestVersion(hooks *agent.Hooks) string {
	if hooks.Untested {
		return "Never run: written from its documentation"
	}
	return cmp.Or(hooks.LeastVersion, "Unknown")
}
