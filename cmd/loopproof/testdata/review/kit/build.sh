# Writes the attempt's argument, or the last one, as the scene.
cp "$LOOPPROOF_PROMPT_FILE" "$WORK/prompt-$LOOPPROOF_ITERATION"
cp "$LOOPPROOF_REQUEST" "$WORK/request-$LOOPPROOF_ITERATION"
echo builder >> "$WORK/log"
shift $((LOOPPROOF_ITERATION < $# ? LOOPPROOF_ITERATION - 1 : $# - 1))
echo "$1" | tr , '\n' > scene.txt
