package redact

import "testing"

func TestText(t *testing.T) {
	const secret = "0123456789abcdefghijklmnopqrstuv"
	for text, want := range map[string]string{
		"key ghp_" + secret + " used":                          "key [redacted] used",
		"Authorization: Bearer " + secret:                      "Authorization: Bearer [redacted]",
		"postgres://shop:" + secret + "@db/shop":               "postgres://shop:[redacted]@db/shop",
		`{"api_key": "` + secret + `"}`:                        `{"api_key": "[redacted]"}`,
		"AWS_SECRET_ACCESS_KEY=" + secret:                      "AWS_SECRET_ACCESS_KEY=[redacted]",
		"-----BEGIN RSA " + "PRIVATE KEY-----\n" + secret:      "[redacted]",
		"it was from-the-environment":                          "it was $SHOP_TOKEN",
		"task-list ok at http://localhost:8080/a@b; 3 tokens.": "",
		"SyntaxError: unexpected token: identifier":            "",
	} {
		if want == "" {
			want = text
		}
		if got := Text(text, []string{"SHOP_TOKEN=from-the-environment"}); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
