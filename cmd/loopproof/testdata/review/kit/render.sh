. ./scene.txt
echo captures >> "$WORK/log"
mkpng "$LOOPPROOF_OUT/front.png" "${seed-$form}"
test -z "$cut" || truncate -s 60 "$LOOPPROOF_OUT/front.png"
test -z "$smudge" || echo smudge >> source.txt
echo 'drew 12 triangles' | tee "$LOOPPROOF_OUT/render.log" >&2
echo '{"engine": "fake 1", "warmup": 3, "conditions": {"sun": "'${sun-noon}'"},
  "views": [{"id": "'${view-front}'", "file": "'${file-front.png}'", "pose": {"x": '${x-0}', "y": 2}}]}'
