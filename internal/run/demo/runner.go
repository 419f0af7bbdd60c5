package demo

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

type testCase struct {
	Name  string
	Order struct {
		Total   int
		Express bool
	}
	Want string
}

type junitSuite struct {
	XMLName xml.Name    `xml:"testsuite"`
	Name    string      `xml:"name,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string `xml:"name,attr"`
	File    string `xml:"file,attr"`
	Failure string `xml:"failure,omitempty"`
}

// Test runs the tests of the project in the current folder, and reports them
// as any other runner can: as JUnit XML in $LOOPPROOF_OUT.
func Test(out io.Writer) (passed bool, err error) {
	rule, err := template.ParseFiles(sourceFile)
	if err != nil {
		return false, err
	}
	data, err := os.ReadFile(testFile)
	if err != nil {
		return false, err
	}
	var cases []testCase
	if err := json.Unmarshal(data, &cases); err != nil {
		return false, err
	}
	suite, passed := junitSuite{Name: "shipping"}, true
	for _, c := range cases {
		var text strings.Builder
		if err := rule.Execute(&text, c.Order); err != nil {
			return false, err
		}
		result := junitCase{Name: c.Name, File: testFile}
		if got := strings.TrimSpace(text.String()); got != c.Want {
			passed, result.Failure = false, fmt.Sprintf("shipping is %s, want %s", got, c.Want)
			fmt.Fprintf(out, "FAIL %s: %s\n", c.Name, result.Failure)
		}
		suite.Cases = append(suite.Cases, result)
	}
	dir := os.Getenv("LOOPPROOF_OUT")
	if dir == "" {
		return passed, nil
	}
	if data, err = xml.Marshal(suite); err != nil {
		return false, err
	}
	return passed, os.WriteFile(filepath.Join(dir, "junit.xml"), data, 0o644)
}
