package agenttest

import (
	"os"
	"path/filepath"
	"testing"
)

type gemini struct{}

const geminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
`

func (gemini) connect(tb testing.TB, url, home, bin string) []string {
	put(tb, filepath.Join(home, ".gemini", "settings.json"), geminiSettings, 0o600)
	// A wrapper gives each process's requests a session id.
	path := filepath.Join(bin, "gemini")
	must(tb, os.Rename(path, path+".real"))
	put(tb, path, "#!/bin/sh\nGEMINI_CLI_CUSTOM_HEADERS=\""+scriptedSession+": $$\" exec \"$0.real\" \"$@\"\n", 0o700)
	return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + madeUpKey}
}

func (gemini) trust(tb testing.TB, env []string, project string) {
	put(tb, filepath.Join(Getenv(env, "HOME"), ".gemini", "trustedFolders.json"), encode(object{project: "TRUST_FOLDER"}), 0o600)
}
