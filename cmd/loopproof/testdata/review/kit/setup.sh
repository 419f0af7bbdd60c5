# Makes a project whose phases all act on the variables in scene.txt.
cp "$TESTDATA"/review/kit/{ready,render,review}.sh .
mkdir refs && mkpng refs/front.png reference
echo 'form=1' > scene.txt
echo 'survey' > source.txt
sha256sum source.txt | cut -c1-64 > source.sha
echo '{"categories": [{"id": "form", "weight": 3, "floor": 2}, {"id": "light", "weight": 1, "floor": 5}]}' > rubric.json
test -e loopproof.json || cat > loopproof.json <<JSON
{
  "proof": {"load": "! grep broken scene.txt"},
  "readiness": {"command": "sh ready.sh", "require": ["source"]},
  "captures": {"command": "sh render.sh", "views": ["front"]},
  "critic": {"command": "sh review.sh", "rubric": "rubric.json", "references": ["refs/*.png"]},
  "score": {"target": 8.5, "min_improvement": 0.2, "patience": 3}
}
JSON
