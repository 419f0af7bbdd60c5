package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func vaultWith(key string) Vault {
	return Vault{Key: func(bool) ([]byte, error) { return []byte(key), nil }}
}

func TestARecordKeepsOnlyTheSecretsThatItNeeds(t *testing.T) {
	const settings = "SESSION_SECRET=from-settings1 npm test"
	learn := func(dotenv string) {
		project(t, dotenv)
		LearnSettings([]string{settings})
	}
	learn("DEPLOY_TOKEN=" + random)
	record := `{"exec":"agent \"` + random + `\" --password hunter22","checks":["` + settings + `"],"tail":"saw ` + random + `"}`
	stored, err := vaultWith("here").Conceal([]byte(record))
	if err != nil || !json.Valid(stored) || bytes.Contains(stored, []byte(random)) || bytes.Contains(stored, []byte("hunter22")) {
		t.Fatalf("it is stored as %s (%v)", stored, err)
	}
	if got := string(Public(stored)); got != `{"exec":"agent \"$DEPLOY_TOKEN\" --password [redacted]","checks":["SESSION_SECRET=[redacted] npm test"],"tail":"saw $DEPLOY_TOKEN"}` {
		t.Errorf("its public form is %s", got)
	}

	project(t)
	want := strings.Replace(record, "saw "+random, "saw $DEPLOY_TOKEN", 1)
	if got, missing := vaultWith("here").Reveal(stored); string(got) != want || missing != nil {
		t.Errorf("this machine reads %s, and lacks %v", got, missing)
	}
	if got := Text(random + " hunter22"); got != "$DEPLOY_TOKEN [redacted]" {
		t.Errorf("what was put back is shown as %q", got)
	}

	learn("DEPLOY_TOKEN=the-workers-own")
	want = strings.NewReplacer(random, "the-workers-own", "hunter22", "[redacted]").Replace(want)
	if got, missing := vaultWith("there").Reveal(stored); string(got) != want || !slices.Equal(missing, []string{"[redacted]"}) {
		t.Errorf("another machine reads %s, and lacks %v", got, missing)
	}
}

func FuzzVault(f *testing.F) {
	f.Add("curl -H 'Authorization: Bearer "+random+"' <a>", `{"a":1,"$redacted":[{"at":99,"length":-4}]}`)
	f.Add(`é "password":"sw\"ordfish" `+keptMember+`[{"at":1}]}`, `{"a":{"b":1,"$redacted":[{"at":1,"length":1}]}}`)
	f.Fuzz(func(t *testing.T, command, damaged string) {
		known = knowledge{}
		v := vaultWith("here")
		v.Reveal([]byte(damaged))
		record, _ := json.Marshal(map[string]string{"exec": strings.ToValidUTF8(command, "")})
		stored, err := v.Conceal(record)
		if got, missing := v.Reveal(stored); err != nil || missing != nil || !json.Valid(stored) || !bytes.Equal(got, record) {
			t.Errorf("%s was stored as %s, and read as %s (%v)", record, stored, got, err)
		}
	})
}
