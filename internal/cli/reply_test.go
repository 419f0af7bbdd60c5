package cli

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"loopproof/internal/core/budget"
)

var replies = []reply{
	&envelope{}, &acceptReply{}, &attestReply{}, &browserReply{}, &budgetReply{}, &bundleReply{}, &captureReply{}, &completionReply{}, &diffReply{},
	&doctorReply{}, &execReply{}, &exportReply{}, &gcReply{}, &historyReply{}, &initReply{}, &jobsReply{}, &keyReply{}, &promoteReply{},
	&replayReply{}, &reportReply{}, &runReply{}, &shareReply{}, &statementReply{}, &verdictReply{},
}

// eachField visits every JSON field under a type, with how deep it lies.
func eachField(t reflect.Type, depth int, visit func(name string, t reflect.Type, depth int)) {
	if t = inner(t); t.Kind() != reflect.Struct {
		return
	}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && name == "":
			eachField(f.Type, depth, visit)
		case f.IsExported() && name != "-":
			visit(name, inner(f.Type), depth)
			eachField(f.Type, depth+1, visit)
		}
	}
}

func inner(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

func referencePage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestEveryReplyKeepsTheConventions(t *testing.T) {
	page, plain := referencePage(t, "json.md"), regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	for _, r := range replies {
		eachField(reflect.TypeOf(r), 0, func(name string, typ reflect.Type, depth int) {
			switch {
			case !plain.MatchString(name):
				t.Errorf("%T: a %s has the name %q", r, typ, name)
			case typ == reflect.TypeFor[time.Duration]():
				t.Errorf("%T: %s should be in milliseconds", r, name)
			case (typ == reflect.TypeFor[time.Time]()) != strings.HasSuffix("_"+name, "_at"):
				t.Errorf("%T: %s: a time, and only a time, is named for its being at", r, name)
			case (typ == reflect.TypeFor[budget.Money]()) != strings.HasSuffix(name, "microusd"):
				t.Errorf("%T: %s: money, and only money, is named for its unit", r, name)
			case depth == 0 && !strings.Contains(page, "`"+name+"`"):
				t.Errorf("%T: docs/reference/json.md lacks the field %s", r, name)
			}
		})
	}
}

// A cause that is put together from parts, or named by a constant, is not seen here.
func TestEveryFailureCauseIsInTheManual(t *testing.T) {
	page, found := referencePage(t, "exit-codes.md"), 0
	cause := regexp.MustCompile(`(?:Cause: |fault\.(?:Invalid|ForOwner)\(|fault\.New\([\w.]+, |anomaly\(|needsDiagnosis\(|Breach\{\w+, |\.as\(|failed\((?:[\w.]+, )?|halt\(loop\.\w+, )"([a-z0-9_]*[a-z0-9])"`)
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range cause.FindAllStringSubmatch(string(source), -1) {
			if found++; !strings.Contains(page, "`"+match[1]+"`") {
				t.Errorf("docs/reference/exit-codes.md lacks the cause %s, from %s", match[1], path)
			}
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d causes: %v", found, err)
	}
}

func TestAPanicIsAnInternalError(t *testing.T) {
	c := command{Command: &cobra.Command{}, run: func(context.Context, []string) (reply, error) { panic("no such step") }}
	_, err := new(app).carry(t.Context(), c, nil)
	if _, _, code := classify(err); code != 50 || !strings.Contains(err.Error(), "no such step") {
		t.Errorf("exit %d, with: %v", code, err)
	}
}
