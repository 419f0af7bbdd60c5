// @ts-check
// Vitest evaluates this file apart from the preload, which holds the record.
export default /** @type {any} */ (globalThis)[Symbol.for("loopproof.reporter")];
