import { writeFileSync } from "node:fs";

/**
 * Tells loopproof that a script, which costs nothing, stood in for the model.
 * @param {string} model
 */
export function reportUsage(model) {
  const file = process.env.LOOPPROOF_USAGE;
  if (file) writeFileSync(file, JSON.stringify({ model, reasoning: "none", microusd: 0, tokens: 0 }));
}
