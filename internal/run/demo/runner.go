package demo

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"loopproof/internal/sys/match"
)

type testCase struct {
	Name  string
	Order order
	Want  string
}

type order struct {
	Total   int
	Express bool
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
	source, err := os.ReadFile(sourceFile)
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
		got, err := shipping(string(source), c.Order)
		if err != nil {
			return false, err
		}
		result := junitCase{Name: c.Name, File: testFile}
		if got != c.Want {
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

// statement is all the JavaScript that the project uses: a return, perhaps under a condition.
var statement = match.Regexp(`^(?:if \((?:(express)|total (>=|===) (\d+))\) )?return "(.*)";$`)

// shipping carries out the project's one function, so that the demo needs no interpreter.
func shipping(source string, o order) (string, error) {
	_, body, _ := strings.Cut(source, "\n")
	for line := range strings.Lines(body) {
		m := statement.Groups(strings.TrimSpace(line))
		if m == nil {
			break
		}
		limit, _ := strconv.Atoi(m[3]) // It is empty, or digits.
		if m[1] != "" && !o.Express || m[2] == ">=" && o.Total < limit || m[2] == "===" && o.Total != limit {
			continue
		}
		return m[4], nil
	}
	return "", fmt.Errorf(`the demo's runner cannot follow %s: it reads only lines like 'if (total >= 50) return "free";'`, sourceFile)
}
