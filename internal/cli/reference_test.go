package cli

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestTheReferenceHasEveryExitCodeAndCommonField(t *testing.T) {
	codes, fields := referencePage(t, "exit-codes.md"), referencePage(t, "json.md")
	for reason, code := range exitCodes {
		if !regexp.MustCompile(fmt.Sprintf("(?m)^\\| %d \\|.*`%s`", code, reason)).MatchString(codes) {
			t.Errorf("the row of exit %d lacks %s", code, reason)
		}
	}
	for field := range reflect.TypeFor[envelope]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && !strings.Contains(fields, "`"+name+"`") {
			t.Errorf("the field %s is not named", name)
		}
	}
}
