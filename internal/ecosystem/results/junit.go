package results

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopproof/internal/core/proof"
)

// ErrNotJUnit says that a document is of another kind.
var ErrNotJUnit = errors.New("it is not JUnit XML")

// A junitSuite is an open testsuite or testsuites element.
type junitSuite struct {
	attrs map[string]string
	// Writers disagree on whether nested and skipped cases count, so a declared
	// number of tests may lie anywhere from least to most.
	least, most, failed int
}

type junitReader struct {
	run    *Run
	locate func(string) string
	suites []*junitSuite
	test   *proof.Test
	// detail collects the text of a failure, while inDetail.
	detail   Excerpt
	inDetail bool
	// lenient is for a writer that leaves nested classes out of its count.
	// uncounted is for one whose count is not of the cases that it lists.
	rooted, lenient, uncounted bool
}

// ReadJUnit adds a document's cases to r, as far as it can be read. Locate
// gives the path of a file that the document names.
func ReadJUnit(in io.Reader, r *Run, locate func(string) string) error {
	j := &junitReader{run: r, locate: locate}
	for decoder := junitDecoder(in); ; {
		token, err := decoder.Token()
		switch t := token.(type) {
		case xml.StartElement:
			err = j.open(t)
		case xml.EndElement:
			err = j.close(t.Name.Local)
		case xml.CharData:
			if j.inDetail {
				j.detail.Add(string(t))
			}
		}
		switch {
		case err == nil:
		case !j.rooted:
			return ErrNotJUnit
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
	}
}

// junitDecoder accepts what runners really write: any encoding, and colour
// codes that XML forbids.
func junitDecoder(in io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(transform.NewReader(in, transform.Chain(unicode.BOMOverride(transform.Nop), dropControls{})))
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return text, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(text), nil
	}
	return decoder
}

// dropControls works on bytes, since the encoding is not known yet.
type dropControls struct{ transform.NopResetter }

func (dropControls) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	for ; nSrc < len(src); nSrc++ {
		if c := src[nSrc]; c < ' ' && c != '\n' && c != '\t' {
			continue
		}
		if nDst == len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		dst[nDst] = src[nSrc]
		nDst++
	}
	return nDst, nSrc, nil
}

func (j *junitReader) open(e xml.StartElement) error {
	attrs := map[string]string{}
	for _, a := range e.Attr {
		attrs[a.Name.Local] = a.Value
	}
	switch name := e.Name.Local; {
	case name == "testsuites" || name == "testsuite":
		j.rooted, j.lenient = true, j.lenient || strings.Contains(attrs["noNamespaceSchemaLocation"], "surefire")
		// Catch2 and doctest count assertions, and mocha's reporter counts tests that it leaves out.
		j.uncounted = j.uncounted || attrs["hostname"] == "tbd" || attrs["doctest_version"] != "" || attrs["name"] == "Mocha Tests"
		j.suites = append(j.suites, &junitSuite{attrs: attrs})
	case len(j.suites) == 0:
		return ErrNotJUnit
	case name == "testcase":
		suite := j.suites[len(j.suites)-1].attrs
		j.test = &proof.Test{
			Suite: cmp.Or(attrs["classname"], suite["name"]), Name: attrs["name"],
			File: j.locate(cmp.Or(attrs["file"], suite["file"])), Status: proof.TestPassed,
		}
		if j.lenient && j.test.Name == "" {
			j.test.Name = j.test.Suite // So Surefire lists a class that is skipped, or whose set-up fails.
		}
		if status := attrs["status"]; status == "notrun" || status == "disabled" || status == "skipped" {
			j.test.Status = proof.TestSkipped
		}
	case j.test != nil && (strings.HasPrefix(name, "rerun") || strings.HasPrefix(name, "flaky")):
		// Surefire counts each earlier try of a test, and each as a failure.
		suite := j.suites[len(j.suites)-1]
		suite.most, suite.failed, j.test.Retried = suite.most+1, suite.failed+1, j.test.Retried || strings.HasPrefix(name, "flaky")
	case name == "failure" || name == "error":
		j.inDetail = true
		j.detail.Add(attrs["message"] + "\n")
	case name == "skipped" && j.test != nil && j.test.Status != proof.TestFailed:
		j.test.Status, j.test.Output = proof.TestSkipped, attrs["message"]
	}
	return nil
}

func (j *junitReader) close(name string) error {
	last := len(j.suites) - 1
	switch name {
	case "failure", "error":
		if j.test == nil {
			j.run.Broken = append(j.run.Broken, proof.Broken{Suite: j.suites[last].attrs["name"], Output: j.detail.String()})
		} else if j.test.Status != proof.TestSkipped {
			j.test.Status, j.test.Output = proof.TestFailed, Shorten(j.test.Output+"\n"+j.detail.String())
		}
		j.suites[last].failed++
		j.detail, j.inDetail = Excerpt{}, false
	case "testcase":
		if j.test == nil {
			return errors.New("one case lies inside another")
		}
		if j.suites[last].most++; j.test.Status != proof.TestSkipped && !j.lenient {
			j.suites[last].least++
		}
		j.run.Tests, j.test = append(j.run.Tests, *j.test), nil
		if j.run.Tests[len(j.run.Tests)-1].Name == "" {
			return errors.New("a case has no name, so the run was cut short")
		}
	case "testsuite", "testsuites":
		suite := j.suites[last]
		if j.suites = j.suites[:last]; last > 0 {
			outer := j.suites[last-1]
			outer.most, outer.failed = outer.most+suite.most, outer.failed+suite.failed
		}
		return suite.addsUp(j.uncounted)
	}
	return nil
}

func (s *junitSuite) addsUp(uncounted bool) error {
	if declared, err := strconv.Atoi(s.attrs["tests"]); err == nil && !uncounted && (declared < s.least || declared > s.most) {
		return fmt.Errorf("it declares %d tests and lists %d", declared, s.most)
	}
	if declared := Number(s.attrs["failures"]) + Number(s.attrs["errors"]); declared > 0 && s.failed == 0 {
		return fmt.Errorf("it declares %d failures and lists none", declared)
	}
	return nil
}
