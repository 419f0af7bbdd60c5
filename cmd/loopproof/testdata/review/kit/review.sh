. ./scene.txt
echo critic >> "$WORK/log"
cp "$LOOPPROOF_REQUEST" "$WORK/critic-request"
# Every file that the request names must be there.
for file in $(grep -o '"/[^"]*"' "$LOOPPROOF_REQUEST" | tr -d '"'); do test -s "$file" || exit 3; done
test -z "$meddle" || echo more >> scene.txt
test -z "$reply" || { cat "$WORK/$reply"; exit; }
echo '{"model": "pixel-judge", "microusd": 1000}' > "$LOOPPROOF_USAGE"
echo '{"categories": {"form": '$form', "light": '${light-$form}'}, "total": 10, "uncertainty": 0.2, "vetoes": ['${veto:+\"$veto\"}'],
  "issues": [{"id": "'${issue-issue$form}'", "view": "front", "region": "top left", "detail": "raise it past '$form'"}, {"id": "minor", "detail": "a small thing"}]}'
