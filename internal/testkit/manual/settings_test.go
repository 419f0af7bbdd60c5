package manual

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"loopproof/internal/config"
	"loopproof/internal/loopexec"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/testkit/testenv"
)

// load reads a sample as the kind of file that its keys show it to be.
func load(t *testing.T, b block) error {
	file := filepath.Join(t.TempDir(), "sample.json")
	err := os.WriteFile(file, []byte(b.text), 0o644)
	has := func(key string) bool { return strings.Contains(b.text, `"`+key+`"`) }
	switch {
	case err != nil:
	case has("schema_version") && has("exec"):
		_, err = loopexec.ReadFile(file)
	case has("schema_version") && has("max_calls"):
		_, err = allowance.ReadPolicy(file)
	case has("categories") && has("weight"):
		_, err = config.ReadRubric(file)
	case b.language == "jsonc":
		_, err = config.Parse([]byte(b.text))
	default:
		err = json.Unmarshal([]byte(b.text), new(any))
	}
	return err
}

// A block marked jsonc is loopproof.json, or a workflow. One marked json is any other.
func TestEverySampleFileLoads(t *testing.T) {
	for _, p := range allPages(t) {
		for _, b := range p.blocks {
			if !strings.HasPrefix(b.language, "json") {
				continue
			}
			if err := load(t, b); err != nil {
				t.Errorf("%s#%s: %v", p.name, b.anchor, err)
			}
		}
	}
}

func TestTheTableOfSettingsIsCurrent(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(repository, "docs/loopproof.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	rows := settingRows("", &schema)
	keepCurrent(t, "docs/reference/settings.md", "| Setting | Value | Meaning |\n|---|---|---|\n"+strings.Join(rows, ""))
}

// settingRows describes every key at or below path, in the order of their names.
func settingRows(path string, s *jsonschema.Schema) (rows []string) {
	forms := append([]*jsonschema.Schema{s}, s.AnyOf...)
	children := map[string]*jsonschema.Schema{}
	var meanings []string
	for _, form := range forms {
		meanings = append(meanings, form.Description)
		for key, child := range form.Properties {
			children["."+key] = child
		}
		for pattern, child := range form.PatternProperties {
			children["."+regexp.MustCompile(`\w+`).FindString(pattern)] = child
		}
		// A schema of false is read as "not anything".
		if other := form.AdditionalProperties; other != nil && other.Not == nil {
			children[".NAME"] = other
		}
		if form.Items != nil {
			children["[]"] = form.Items
		}
	}
	if meaning := strings.Join(strings.Fields(strings.Join(meanings, " ")), " "); path != "" && meaning != "" {
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", path[1:], valuesOf(forms), Escape(meaning)))
	}
	for _, step := range slices.Sorted(maps.Keys(children)) {
		rows = append(rows, settingRows(path+step, children[step])...)
	}
	return rows
}

func valuesOf(forms []*jsonschema.Schema) string {
	var values []string
	for _, form := range forms {
		for _, choice := range form.Enum {
			values = append(values, fmt.Sprintf("`%v`", choice))
		}
		if values = append(values, form.Types...); form.Enum == nil && form.Type != "" {
			values = append(values, form.Type)
		}
	}
	return strings.Join(values, ", ")
}

func TestTheReferenceNamesEveryVariable(t *testing.T) {
	reference, err := readPage("docs/reference/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	variable := regexp.MustCompile(`LOOPPROOF_[A-Z_]+`)
	used := map[string]bool{}
	source := os.DirFS(filepath.Join(repository, "internal"))
	err = fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := fs.ReadFile(source, path)
		for _, name := range variable.FindAllString(string(code), -1) {
			used[name] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	delete(used, testenv.StrictVar)
	named := variable.FindAllString(strings.Join(reference.spans, " "), -1)
	if have, want := slices.Compact(slices.Sorted(slices.Values(named))), slices.Sorted(maps.Keys(used)); !slices.Equal(have, want) {
		t.Errorf("%s names\n%s, and the code\n%s", reference.name, have, want)
	}
}
