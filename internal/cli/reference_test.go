package cli

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestTheReferenceHasEveryExitCodeAndCommonField(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for reason, code := range exitCodes {
		if !regexp.MustCompile(fmt.Sprintf("(?m)^\\| %d \\|.*`%s`", code, reason)).Match(page) {
			t.Errorf("the row of exit %d lacks %s", code, reason)
		}
	}
	for field := range reflect.TypeFor[envelope]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("the field %s is not named", name)
		}
	}
}
