package redact

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

const random = "mq7Tz0Lw4Xc9Vb2N"

// TestMain empties the environment, whose secrets would be learnt.
func TestMain(m *testing.M) {
	os.Clearenv()
	m.Run()
}

// project makes the process know only the given .env files.
func project(t testing.TB, files ...string) {
	t.Helper()
	known = knowledge{}
	t.Cleanup(func() { known = knowledge{} })
	dir := t.TempDir()
	for i, content := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(".env.", i)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	LearnFolder(dir, 0, nil)
}

// In these texts, « and » stand around a secret.
var shaped = []string{
	"key «ghp_" + random + "abcdefgh» used",
	`{"out":"line\n«ghp_` + random + `abcdefgh»"}`,
	"\x1b[31m«sk-ant-api03-" + random + "»\x1b[0m",
	"TestPush/takes_«ghp_" + random + "abcdefgh»_once",
	"«AKIA" + "IOSFODNN7EXAMPLE»",
	"jwt «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJlcw».",
	"Authorization: Bearer «" + random + "»",
	"authorization: Basic «dXNlcjpwYXNzd29yZA==»",
	"postgres://shop:«p@ss!w0rd»@db/shop",
	"redis://:«hunter2»@cache:6379",
	"cannot open shop:«p@ssw0rd»@tcp(db:3306)/shop",
	"+ curl -s -u bob:«hunter22» https://api.example",
	"+ mysql -u root -p«hunter22» shop",
	"mysqldump -p'«hunter22»' shop && mkdir -p backups",
	"Cookie: theme=dark; sid=«" + random + "»",
	"set-cookie: «session=" + random + "»; Path=/; HttpOnly",
	"<username>bob</username><password>«swordfish»</password>",
	"https://«" + random + "»@o1.ingest.example/42",
	"POST https://hooks.slack.com/services/«T0001/B0002/" + random + "» failed",
	`{"api_key": "«` + random + `»"}`,
	`{\"password\":\"«swordfish»\"}`,
	"AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG+bPxRfi»",
	"DB_PASS=«swordfish» MYSQL_PWD=«p&ssw0rd;x» ./run",
	"api_token: «a1b2c3d4»",
	"db.password=«swordfish»",
	"  password: «swordfish»\n  user: shop",
	"'clientSecret' => '«swordfish»',",
	"GET /v1?token=«abcdefgh»&page=2",
	"Server=db;Pwd=«hunter22»;Database=shop",
	"PGPASSWORD='«two words here»' psql",
	"SECRET_KEY_BASE=«0f3a9c»",
	"deploy --token «" + random + "» --api-key=«abcdefgh»",
	"«-----BEGIN RSA " + "PRIVATE KEY-----\n" + random + "\n-----END RSA PRIVATE KEY-----» then",
	`{"k":"«-----BEGIN ` + `PRIVATE KEY-----\n` + random + `»"}`,

	"task-list ok at http://localhost:8080/a@b; 3 tokens.",
	"SyntaxError: unexpected token: identifier",
	"--- PASS: TestH2c3po4x9 (0.00s)",
	"docker run -u worker:workers; root:${DB_PASS}@tcp(db); <password>${env.PASS}</password>",
	"PWD=/home/me OLDPWD=/home",
	"auth/token.go:120: undefined",
	"FAILED tests/test_token.py::test_password: AssertionError",
	"login(password=user.password, token=access_token)",
	"const token = getToken(); let password: string;",
	`{"input_tokens": 12345678, "key": "` + strings.Repeat("0a1b", 16) + `", "queryKey": "todos-list"}`,
	`{"password": "must be at least 8 characters"}`,
	"TOKEN_TTL=3600000 SECRET_NAME=payments API_KEY=$API_KEY PASSWORD=changeme TOKEN=<token> KEY_FILE=./id.pem",
	"postgres://postgres:postgres@localhost/app and mysql://shop:${DB_PASS}@db",
	"Bearer authentication failed; use --token TOKEN or --password-file secrets.txt",
	"sk-learn-and-its-many-friends, npm_config_update_notifier",
	`if pem.startswith("-----BEGIN ` + `PRIVATE KEY-----"):`,
}

func unmarked(text string) (plain, redacted string) {
	redacted = text
	for {
		before, rest, found := strings.Cut(redacted, "«")
		if !found {
			return strings.NewReplacer("«", "", "»", "").Replace(text), redacted
		}
		_, after, _ := strings.Cut(rest, "»")
		redacted = before + "[redacted]" + after
	}
}

func TestShapes(t *testing.T) {
	project(t)
	for _, text := range shaped {
		if plain, want := unmarked(text); Text(plain) != want {
			t.Errorf("%q became %q", plain, Text(plain))
		}
	}
}

func TestWhichValuesOfADotenvAreSecret(t *testing.T) {
	for secret, lines := range map[bool][]string{
		true: {
			"DB_PASS=swordfish", "mysql_pwd=hunter2", "apiToken=abcdefgh", "STRIPE_KEY=plain-words-only", "PIN_SECRET=12345678", "ADMIN_PIN=482913",
			"PARTNER=" + random, "PARTNER=zebra-canary-7731", "PARTNER=Tr0ub4dor&3", "PARTNER=correct-horse-battery-staple", "PARTNER=xkqjvmwpzhrtbdgs",
			"RPC_URL=https://node.example/v3/" + random, "SENTRY_DSN=https://abc@errors.example/1", "CHAT_HOOK=https://chat.example/in/abc", "ALERT_WEBHOOK_URL=https://chat.example/in/abc",
			"AWS_SECRET=/" + random + "+x/y", "SESSION_SECRET=$2b$10$abcdefg",
		},
		false: {
			"DEBUG=true", "PORT=3000", "NODE_ENV=development", "API_URL=http://localhost:3000/api", "APP_NAME=my-shop-frontend", "TITLE=My Little Shop",
			"AWS_REGION=eu-central-1", "MODEL=model-4-5-20250929", "TZ=America/New_York", "SUPPORT=help@shop.example", "TOKEN_TTL=86400000",
			"AUTH_WINDOW=604801", "MAX_TOKEN=128000", "DB_PASS=3306",
			"POSTGRES_PASSWORD=postgres", "API_KEY=your-api-key", "AUTH_TOKEN=short", "SSH_KEY=~/.ssh/id_ed25519", "NODE_OPTIONS=--max-old-space-size=4096",
			"DJANGO_SETTINGS_MODULE=config.settings.local", "COMMIT_SHA=" + strings.Repeat("3fa9", 10), "DB_USER=inventory\nDB_PASS=inventory",
		},
	} {
		for _, line := range lines {
			project(t, line)
			name, value, _ := strings.Cut(line[strings.LastIndexByte(line, '\n')+1:], "=")
			if got := Values("saw " + value + "."); secret && got != "saw $"+name+"." || !secret && got != "saw "+value+"." {
				t.Errorf("under %s it prints %q", line, got)
			}
		}
	}
}

func TestDotenvAsPeopleWriteIt(t *testing.T) {
	const value = "plain#words"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune("A=1\r\nDB_PASS=" + value + "\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, file := range []string{
		"DB_PASS=%s", "\uFEFFDB_PASS=%s\r\n", "A=1\rDB_PASS=%s\r", "export DB_PASS='%s'\n", "  DB_PASS = \"%s\"  # the live one\n", "DB_PASS=%s # note\n",
		"DB_PASS=%s\t\n", "DB_PASS: %s\n", "# DB_PASS=%s\n", "DB_PASS=`%s`\n", "DB_PASS=${DB_PASS:-%s}\n", "DB_PASS=first-one\nDB_PASS=%s\n",
		"OPEN=\"never closed\nDB_PASS=%s\n", "DB_PASS=\"%s\n", "not a line\nNAME=caf\xe9\nDB_PASS=%s\n", string(wide) + "%.0s",
	} {
		project(t, fmt.Sprintf(file, value))
		if got := Text("saw " + value); got != "saw $DB_PASS" {
			t.Errorf("with %q it prints %q", file, got)
		}
	}
	for _, file := range []string{"SIGNING_KEY=\"one line\nand \\\"two\\\"\"\n", `SIGNING_KEY="one line\nand \"two\""`} {
		project(t, file)
		if got := Text("saw one line\nand \"two\""); got != "saw $SIGNING_KEY" {
			t.Errorf("with %q it prints %q", file, got)
		}
	}
}

func TestALearntValueIsFoundHoweverItIsPrinted(t *testing.T) {
	const odd = `a "b" & c/d`
	project(t, "PAYMENT_SECRET="+random+"\nDB_PASS='"+odd+"'\nDATABASE_URL=postgres://shop:sw%40rdfish@db/shop\nMAIL_PASSWORD=sunshine\nPARTNER=1234\n")
	LearnNames("partner")
	for text, want := range map[string]string{
		"x" + random + "y":                                   "x$PAYMENT_SECRETy",
		"'" + random[:9] + "...' != 1":                       "'[redacted]...' != 1",
		base64.RawStdEncoding.EncodeToString([]byte(random)): "[redacted]",
		fmt.Sprintf("%q", odd):                               `"[redacted]"`,
		"?q=" + url.QueryEscape(odd):                         "?q=[redacted]",
		"denied for sw@rdfish":                               "denied for [redacted]",
		"sunshine, not sunshines":                            "$MAIL_PASSWORD, not sunshines",
		"1234 of 12345":                                      "$PARTNER of 12345",
		"password=sunshine":                                  "password=$MAIL_PASSWORD",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

func TestANamedVariableIsSecretWhateverItIsCalled(t *testing.T) {
	project(t, "CUSTOMER_NAME=Acme Holdings\nDB_USER=reporting\nDB_NAME=orders\n")
	LearnNames("CUSTOMER_NAME", "DB_USER")
	if got := Text("reporting read orders of Acme Holdings"); got != "$DB_USER read orders of $CUSTOMER_NAME" {
		t.Errorf("it prints %q", got)
	}
}

func TestNamesThatDifferInASecretStillDiffer(t *testing.T) {
	project(t, "A_TOKEN="+random+"\nAPI_KEY=first-"+random[:7], "B_TOKEN=Vb2NXc9Lw4Tz0mq7\nAPI_KEY=second-value")
	seen := map[string]bool{}
	for _, secret := range []string{random, random[:12], "Vb2NXc9Lw4Tz0mq7", "first-" + random[:7], "second-value", "password=hunter22", "password=hunter23"} {
		name := Name("accepts[" + secret + "]")
		if seen[name] || strings.Contains(name, secret) || Name(name) != name || Text(name) != name {
			t.Errorf("%s became %s, and then %s", secret, name, Name(name))
		}
		seen[name] = true
	}
}

func TestAStreamIsRedactedWhereverItIsCut(t *testing.T) {
	project(t)
	plain, want := unmarked(strings.Join(shaped, "\n"))
	for _, size := range []int{1, 7, 64, len(plain)} {
		var out bytes.Buffer
		w := NewWriter(&out, Text)
		for at := 0; at < len(plain); at += size {
			_, _ = w.Write([]byte(plain[at:min(len(plain), at+size)]))
		}
		if err := w.Flush(); err != nil || out.String() != want {
			t.Errorf("in pieces of %d it became %s (%v)", size, out.String(), err)
		}
	}
	if picture := []byte("\x89PNG\x00password=hunter22"); !bytes.Equal(Bytes(picture), picture) {
		t.Error("a binary file was altered")
	}
}

func FuzzText(f *testing.F) {
	project(f, "PAYMENT_SECRET="+random)
	for _, text := range shaped {
		plain, _ := unmarked(text)
		f.Add(plain, " and ")
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		parseDotenv([]byte(before))
		if got := Text(before + random + after); strings.Contains(got, random) {
			t.Errorf("it became %q", got)
		}
	})
}

func TestRedactingTwiceChangesNothingMore(t *testing.T) {
	project(t, "PAYMENT_SECRET="+random)
	for _, text := range shaped {
		plain, _ := unmarked(text)
		for _, once := range []string{Text(plain), Name(plain)} {
			if Text(once) != once || Name(once) != once {
				t.Errorf("%q became %q", once, Text(once))
			}
		}
	}
}

func BenchmarkText(b *testing.B) {
	project(b, "PAYMENT_SECRET="+random)
	log := strings.Repeat("    cart_test.go:41: got total=499 for user: 17, want 599 (see http://localhost:8080/cart)\n", 100)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		Text(log)
	}
}
