package git

import (
	"fmt"
	"strings"
)

// QuotePath quotes as git does by default, so no name can disturb a terminal or a parser.
func QuotePath(path string) string {
	var quoted strings.Builder
	for _, c := range []byte(path) {
		if i := strings.IndexByte("\"\\\t\n\r", c); i >= 0 {
			quoted.WriteString(`\` + `"\tnr`[i:i+1])
		} else if c < ' ' || c > '~' {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(path) {
		return path
	}
	return `"` + quoted.String() + `"`
}
