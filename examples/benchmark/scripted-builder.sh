#!/bin/sh
# A scripted stand-in for an agent. It calls no model: each attempt replaces
# the body of Slug with one of these.
set -e

case $LOOPPROOF_ITERATION in
1) # Cheap, and wrong.
	body='	return strings.ToLower(title)' ;;
2) # Right, and cheaper than it was.
	body='	return strings.ToLower(strings.Join(strings.FieldsFunc(title, isGap), "-"))' ;;
*) # Right, with one allocation.
	body='	var slug strings.Builder
	slug.Grow(len(title))
	for word := range strings.FieldsFuncSeq(title, isGap) {
		if slug.Len() > 0 {
			slug.WriteByte('"'-'"')
		}
		for _, r := range word {
			slug.WriteRune(unicode.ToLower(r))
		}
	}
	return slug.String()' ;;
esac

before=$(sed '/^func Slug/q' slug.go)
after=$(sed -n '/^}/,$p' slug.go)
printf '%s\n' "$before" "$body" "$after" > slug.go
echo '{"model": "scripted", "microusd": 0, "tokens": 0}' > "$LOOPPROOF_USAGE"
loopproof claim "Slug gives the same results" --cite test:TestSlug
