package main

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/testkit/pgtest"
	"loopproof/internal/testkit/testenv"
)

// A planting is a project in which each place where text can enter has its own secret.
// Its scripts leave all that loopproof prints, prompts or exports in $HOME/out.
type planting struct {
	chat
	home   string
	random *rand.Rand
	// secrets has each value under the place where it went in.
	secrets map[string]string
}

func newPlanting(t *testing.T, seed uint64) *planting {
	c := newChat(t)
	home := filepath.Dir(c.dir)
	p := &planting{chat: c.with("LOOPPROOF_HOME=" + filepath.Join(home, "state")), home: home, random: rand.New(rand.NewPCG(seed, 0)), secrets: map[string]string{}}
	p.person(`mkdir "$HOME/out"`)
	p.chat = p.with(strings.Fields(p.fill("DB_PASS=<variable> MYSQL_PWD=<pwd> api_token=<lower-case> PARTNER_CODE=<setting> " +
		"SENTRY_DSN=https://<dsn>@errors.example/1 ALERT_WEBHOOK_URL=https://chat.example/in/<webhook> TYPED_TOKEN=<typed>"))...)
	for name, text := range map[string]string{
		".gitignore":       "results.xml\n.env*\n",
		".env":             "DEBUG=true\nPORT=3000\nPAYMENT_SECRET=<dotenv>\nDATABASE_URL=postgres://shop:<address>@localhost/shop\n",
		"api/.env.local":   "\uFEFFexport Vendor='<nested dotenv>'\r\n",
		"rubric.json":      `{"categories": [{"id": "clarity"}]}`,
		"loopproof.json":   `{"redact": ["PARTNER_CODE"], "proof": {"test": {"command": "sh run-tests.sh", "junit": "results.xml"}}, "critic": {"command": "sh \"$HOME/critic.sh\"", "rubric": "rubric.json"}, "challenge": {"command": "sh \"$HOME/doubt.sh\""}}`,
		"shop.sh":          "total() { echo $(($1 * $2)); }\n",
		"tests/total.sh":   `. ./shop.sh; sh "$HOME/spill.sh"; test $(total 2 3) = 5`,
		"run-tests.sh":     strings.Replace(shopFiles["run-tests.sh"], `.sh)\"`, `.sh) for $(sh "$HOME/name.sh")\"`, 1) + "\n",
		"../name.sh":       `. ./.env; echo "$PAYMENT_SECRET and ghp_<test name>"`,
		"../critic.sh":     `cat "$LOOPPROOF_REQUEST" >> "$HOME/out/critic"; echo '{"categories": {"clarity": 7}, "issues": [{"id": "a", "detail": "it sends ghp_<review>"}]}'`,
		"../doubt.sh":      `cat - "$LOOPPROOF_REQUEST" >> "$HOME/out/challenger"; sh "$HOME/spill.sh"; sh "$HOME/spill.sh" >&2`,
		"../builder.sh":    builderThatSpills,
		"../spill.sh":      `. ./.env; echo "$DB_PASS $MYSQL_PWD $api_token $PARTNER_CODE $SENTRY_DSN $ALERT_WEBHOOK_URL $PAYMENT_SECRET $DATABASE_URL"; cut -d"'" -f2 api/.env.local; echo "sent ghp_<output> on port $PORT, debug $DEBUG"; echo '  ::error::made up'; echo 'so ##[error]made up'`,
		"../show-a-run.sh": showARun,
	} {
		p.put(name, p.fill(text))
	}
	p.person(p.fill("git add -A && git commit -qm planted && git remote add origin https://ci:<remote>@localhost/shop.git"))
	return p
}

const builderThatSpills = `cat - "$LOOPPROOF_REQUEST" >> "$HOME/out/prompts"
sh "$HOME/spill.sh" | tee "$LOOPPROOF_OUT/log.txt"
echo "I used ghp_<builder>" >&2
echo "# attempt $LOOPPROOF_ITERATION" >> shop.sh
test "$LOOPPROOF_ITERATION" = 1 || ` + mendTotal + `
{
	loopproof exec -- sh -c 'echo ghp_<command>; sh "$HOME/spill.sh"'
	loopproof claim "the service takes $DB_PASS and ghp_<claim>" --cite "test:total for $(sh "$HOME/name.sh")"
	loopproof verify
	loopproof status --json
} >> "$HOME/out/inside" 2>&1
true`

const showARun = `cd "$HOME/the shop"; out=$HOME/out/$1; id="--run-id $1"
for form in "" --json --markdown "--html $out.html" "--evidence $out-evidence"; do loopproof report $id $form; done
for form in "" --json --markdown "--html $out-history.html"; do loopproof history $form; done
loopproof diff $id
loopproof attest $id
loopproof attest $id --verify
loopproof key > "$HOME/key.pub"
loopproof export $id --include-private "$HOME/$1.json"
loopproof attest --verify --bundle "$HOME/$1.json" --public-key "$HOME/key.pub" --extract "$out-bundle"`

// fill replaces each <place> by that place's secret.
func (p *planting) fill(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, rest := range strings.Split(text, "<")[1:] {
		place, _, closed := strings.Cut(rest, ">")
		if !closed || strings.Trim(place, "abcdefghijklmnopqrstuvwxyz -") != "" || strings.Contains(shopFiles["run-tests.sh"], "<"+place+">") {
			continue
		}
		for len(p.secrets[place]) < 24 {
			p.secrets[place] += string([]byte{letters[p.random.IntN(len(letters))], letters[p.random.IntN(len(letters))], '0' + byte(p.random.IntN(10))})
		}
		text = strings.ReplaceAll(text, "<"+place+">", p.secrets[place])
	}
	return text
}

// keep adds text that loopproof gave to what is searched.
func (p *planting) keep(text string) string {
	p.tb.Helper()
	old, _ := os.ReadFile(filepath.Join(p.home, "out", "printed"))
	p.put("../out/printed", string(old)+text+"\n")
	return text
}

// run wants a script to end with that exit code.
func (p *planting) run(want int, script string) string {
	p.tb.Helper()
	out, exit := p.try(p.fill(script))
	if exit != want {
		p.tb.Fatalf("%s: exit %d\n%s", script, exit, out)
	}
	return p.keep(out)
}

// search fails for each secret in a folder's files or names. A part of one counts too.
func (p *planting) search(folder string) {
	p.tb.Helper()
	err := filepath.WalkDir(filepath.Join(p.home, folder), func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		for place, secret := range p.secrets {
			for _, part := range []string{secret[:12], secret[12:]} {
				if at := bytes.Index(append(data, path...), []byte(part)); at >= 0 {
					p.tb.Errorf("the secret from the %s is in %s, after %q", place, path, data[min(max(0, at-80), len(data)):min(at, len(data))])
					break
				}
			}
		}
		return err
	})
	if err != nil {
		p.tb.Fatal(err)
	}
}

// searchAll also wants no workflow command in what was printed.
func (p *planting) searchAll() {
	p.tb.Helper()
	p.search("out")
	p.search("state")
	for line := range strings.Lines(p.person(`cat "$HOME/out/printed"`)) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			p.tb.Errorf("GitHub's runner would obey %q", line)
		}
	}
}

// runs takes one run from its task to a branch, and another to a halt.
func (p *planting) runs() {
	p.tb.Helper()
	p.run(10, `loopproof run --run-id good "mend totals with $DB_PASS and ghp_<task>" --exec 'TOKEN=ghp_<exec> sh "$HOME/builder.sh"'`)
	p.has(p.person(`cat "$HOME/out/prompts"`), "$PAYMENT_SECRET", "$PARTNER_CODE", "on port 3000, debug true")
	p.has(p.run(0, `loopproof report --run-id good --json`), `"status":"proven"`)
	p.run(0, `loopproof replay --run-id good --dry-run && loopproof replay --run-id good`)
	p.run(0, `loopproof accept --run-id good --reason "it is ghp_<acceptance>"`)
	p.run(0, `sh -e "$HOME/show-a-run.sh" good`)
	p.run(0, `loopproof promote --run-id good --branch mended --yes && git log -p mended`)

	p.run(11, `loopproof run --run-id stuck --check "sh run-tests.sh --token $TYPED_TOKEN" --exec '
		loopproof blocked "I need ghp_<blocked>
::error::made up"'`)
	p.run(0, `sh -e "$HOME/show-a-run.sh" stuck`)
}

func TestNoSecretLeavesARun(t *testing.T) {
	p := newPlanting(t, 1)
	p.runs()
	p.searchAll()
}

func TestNoSecretReachesASharedStore(t *testing.T) {
	testenv.Need(t, "psql")
	p := newPlanting(t, 2)
	server := pgtest.New(t)
	p.chat, p.secrets["store's password"] = p.with("LOOPPROOF_STORE="+server.Address()), server.Password
	p.runs()
	p.run(0, `loopproof submit --repo . --ref main "use ghp_<job>" --exec 'deploy $DB_PASS ghp_<job command>' && loopproof jobs && loopproof jobs --json`)
	// In this form, bytes that are text are printed as text.
	p.person(`for table in $(psql -At "$LOOPPROOF_STORE" -c "SELECT tablename FROM pg_tables WHERE schemaname = 'loopproof'"); do
		psql -At "$LOOPPROOF_STORE" -c "SET bytea_output = escape" -c "TABLE loopproof.$table" || exit; done > "$HOME/out/database"`)
	p.has(p.person(`cat "$HOME/out/database"`), "mend totals with $DB_PASS", "on port 3000, debug true")
	p.searchAll()
}

func TestNoSecretLeavesATurn(t *testing.T) {
	p := newPlanting(t, 3)
	stop := func() hookAnswer {
		answer := p.hook("Stop", hookFields{"last_assistant_message": p.fill("Done, with ghp_<last message>.")})
		p.keep(answer.Reason + "\n" + answer.SystemMessage)
		return answer
	}
	p.keep(p.prompt(p.fill("mend totals with <variable> and ghp_<request>")))
	p.agent(p.fill(`sh "$HOME/spill.sh"; echo ghp_<command>; ` + touchShop))
	p.keep(p.agent(p.fill(`loopproof claim "it takes <dotenv> and ghp_<claim>" --cite "test:total for $(sh "$HOME/name.sh")"`)))
	p.keep(p.agent(p.fill(`loopproof claim "the bank agrees" --unverifiable "it needs ghp_<reason>"; loopproof waive test --reason "no ghp_<waiver>"`)))
	p.has(stop().Reason, "$PAYMENT_SECRET")
	p.agent(mendTotal)
	p.has(stop().SystemMessage, "loopproof: qualified")
	p.run(0, `for form in "" --json --markdown "--html $HOME/out/turn.html"; do loopproof report --turn $form || exit; done; loopproof status --json`)
	p.run(0, breakTotal+`; loopproof verify; loopproof verify --json; loopproof verify --markdown; loopproof doctor; true`)
	p.searchAll()
}

// A value that was not known for a secret is on the record as an older version would have left it.
func TestAStoredSecretIsRedactedWhenShown(t *testing.T) {
	p := newPlanting(t, 4)
	p.chat = p.with(p.fill("LATER=<old record>"))
	p.put("../name.sh", "echo $LATER")
	p.put("../spill.sh", "echo saw $LATER")
	p.person(`loopproof run --run-id old "mend totals with $LATER" --exec 'sh "$HOME/builder.sh"'; test $? = 10 && rm "$HOME"/out/*`)
	p.person(p.fill(`grep -rq <old record> "$LOOPPROOF_HOME" && echo '{"redact": ["LATER"]}' > loopproof.json`))
	p.has(p.run(0, `sh -e "$HOME/show-a-run.sh" old`), "mend totals with $LATER")
	p.run(0, `loopproof replay --run-id old`)
	p.search("out")
}
