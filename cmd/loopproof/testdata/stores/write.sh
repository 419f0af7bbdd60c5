# Fills $WORK with one of everything that loopproof stores. stores_linux_test.go runs it.
exits() { want=$1; shift; "$@" && got=0 || got=$?; test $got = "$want"; }
hook() {
	echo '{"hook_event_name": "'$1'", "session_id": "s", "cwd": "'$PWD'", "prompt": "paint it red"'$2'}' | loopproof hook claude
}

cat > loopproof.json <<'JSON'
{
  "scope": "lighthouse",
  "allowance": {"max_calls": 6},
  "proof": {"load": "! grep broken scene.txt"},
  "readiness": {"command": "sh ready.sh", "require": ["source"]},
  "captures": {"command": "sh render.sh", "views": ["front"]},
  "critic": {"command": "sh review.sh", "rubric": "rubric.json", "references": ["refs/*.png"]},
  "score": {"target": 8.5}
}
JSON
bash "$TESTDATA/review/kit/setup.sh"
cp "$TESTDATA/review/kit/build.sh" .
git init -q -b main --template=
git remote add origin https://git.invalid/lighthouse.git
git add -A && git commit -qm first

exits 10 loopproof run --run-id converged --exec 'sh build.sh form=7 form=9,light=8'
loopproof attest
loopproof export ../bundle.json
loopproof key > ../signing.pub

exits 12 loopproof run --run-id accepted --once --exec 'sh build.sh form=8'
loopproof accept --reason 'good enough for now' --score 8

sed -i 's/"max_calls": 6/"max_calls": 12/' loopproof.json
git commit -qam 'allow more calls'
loopproof budget amend --reason 'one more run'

exits 40 loopproof run --run-id halted --exec '
	test $LOOPPROOF_ITERATION != 1 || { echo draft > draft.txt; exit 1; }
	git log > /dev/null && sh build.sh form=10'
echo 'by hand' > ../state/runs/halted/workspace/project/note.txt

loopproof promote --yes --run-id converged

hook UserPromptSubmit
echo 'colour=red' > paint.txt
loopproof exec -- grep red paint.txt
loopproof claim 'the scene still loads' --cite check:load
hook Stop
loopproof report --turn --json | grep -o 'turn-[a-z0-9]*' | head -1 > ../turn-id

# A plan with one item done and one set aside, an answer to it, and a red test that was tolerated.
(
	mkdir ../shop && cd ../shop
	echo '{"scope": "shop", "proof": {"test": "grep -qx 42 answer.txt"}}' > loopproof.json
	echo 41 > answer.txt
	printf -- '- [ ] Mend the answer\n- [ ] Price the wrapping\n' > plan.md
	git init -q -b main --template=
	git add -A && git commit -qm first
	exits 11 loopproof run --run-id night --task-file plan.md --exec '
		if grep -qx 42 answer.txt; then loopproof blocked "what does it cost?"; else echo 42 > answer.txt; fi'
	loopproof tell --run-id night.2 'it costs 3'
	echo 40 > answer.txt
	exits 11 loopproof verify
	loopproof accept --reason 'it was red before'
)

mkdir ../adapter
echo '{"schema_version": 1, "scope": "barn", "max_calls": 2, "phase_limits": {"builder": 2}}' > ../policy.json
loopproof budget reserve --store-dir "$WORK/adapter" --policy ../policy.json --phase builder --call-id first

loopproof share --store "$STORE"
loopproof submit --store "$STORE" --repo . --run-id queued --exec true
pg_dump --inserts --no-owner --schema loopproof "$STORE" | grep -Ev '^(--|\\|SET [a-z_]*_timeout|$)' > ../postgres.sql
# What is shared must then come from the server.
rm -r ../state/shared ../log ../prompt-* ../request-* ../critic-request
