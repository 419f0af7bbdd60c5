package main

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/testkit/pgtest"
	"loopproof/internal/testkit/testenv"
)

func TestSharedStore(t *testing.T) { runOnServer(t, scriptParams("testdata/team/shared")) }

// Each of these stops its server, and so has one to itself.
func TestOutageOfWorkers(t *testing.T) { runAlone(t, "testdata/team/outage/twenty-jobs.txtar") }
func TestOutageOfARun(t *testing.T)    { runAlone(t, "testdata/team/outage/run.txtar") }

func runAlone(t *testing.T, script string) {
	params := scriptParams("")
	params.Files = []string{script}
	runOnServer(t, params)
}

// runOnServer runs scripts that start with an empty store in $LOOPPROOF_STORE,
// whose password is $SECRET. They have more commands:
//
//	machine NAME         turns to another state folder, and clones $WORK/p to $WORK/NAME
//	sql QUERY            prints the first column of each row
//	database stop|start  crashes the server, or starts it again
func runOnServer(t *testing.T, params testscript.Params) {
	testenv.Need(t, "git")
	t.Parallel()
	server := pgtest.New(t)
	params.Setup = func(env *testscript.Env) error {
		address := server.Address() + "&search_path=s" + strings.ToLower(rand.Text())
		env.Setenv("LOOPPROOF_STORE", address)
		env.Setenv("ADDRESS", address)
		env.Setenv("SECRET", server.Password)
		return setUp(env)
	}
	params.Cmds["machine"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("sh", "-c", `cd "$WORK" && { test -d "$0" || git clone -q --depth 1 "file://$WORK/p" "$0"; }`, args[0]))
		ts.Setenv("LOOPPROOF_HOME", ts.Getenv("WORK")+"/state-"+args[0])
	}
	params.Cmds["sql"] = func(ts *testscript.TestScript, _ bool, args []string) {
		conn, err := pgx.Connect(t.Context(), ts.Getenv("ADDRESS"))
		ts.Check(err)
		defer conn.Close(t.Context())
		rows, _ := conn.Query(t.Context(), args[0], pgx.QueryExecModeSimpleProtocol)
		for rows.Next() {
			_, err := ts.Stdout().Write(append(rows.RawValues()[0], '\n'))
			ts.Check(err)
		}
		ts.Check(rows.Err())
	}
	params.Cmds["database"] = func(ts *testscript.TestScript, _ bool, args []string) {
		if server.Stop(); args[0] == "start" {
			ts.Check(server.Start())
		}
	}
	testscript.Run(t, params)
}
