package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

// action NAME=VALUE... runs the steps of action.yml as GitHub's runner would, until one fails.
// Each NAME is an expression, such as inputs.base, and \n in a VALUE ends a line. The
// Action's outputs become variables, as in $OUTPUT_exit-code.
func action(ts *testscript.TestScript, neg bool, args []string) {
	root := filepath.Join(ts.Getenv("TESTDATA"), "../../..")
	var spec struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct {
			Steps []struct {
				ID, Run string
				Dir     string `yaml:"working-directory"`
				Env     map[string]string
			}
		}
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(root, "action.yml"))), &spec))
	values, expression := map[string]string{}, regexp.MustCompile(`\$\{\{ \S+ \}\}`)
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(e string) string { return values[strings.Fields(e)[1]] })
	}
	for name, input := range spec.Inputs {
		values["inputs."+name] = expand(input.Default)
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		values[name] = strings.ReplaceAll(value, `\n`, "\n")
	}
	var failure error
	for _, step := range spec.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			ts.Fatalf("the step %s pastes a value into its script", step.ID)
		}
		outputs := filepath.Join(ts.Getenv("WORK"), "outputs")
		ts.Check(os.WriteFile(outputs, nil, 0o644))
		argv := []string{"GITHUB_ACTION_PATH=" + root, "GITHUB_OUTPUT=" + outputs}
		for name, value := range step.Env {
			argv = append(argv, name+"="+expand(value))
		}
		failure = ts.Exec("env", append(argv, "bash", "-eo", "pipefail", "-c", `cd "./$0"; `+step.Run, expand(step.Dir))...)
		for line := range strings.Lines(ts.ReadFile(outputs)) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			values["steps."+step.ID+".outputs."+name] = value
		}
		if failure != nil {
			break
		}
	}
	for name, output := range spec.Outputs {
		ts.Setenv("OUTPUT_"+name, expand(output.Value))
	}
	if (failure != nil) != neg {
		ts.Fatalf("the Action ended with: %v", failure)
	}
}
