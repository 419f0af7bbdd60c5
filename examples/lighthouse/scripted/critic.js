// A SCRIPTED critic. It calls no model: its scores are computed from the pixels
// of each view and of the reference with the same name.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { lamplight, mean, measure } from "./measure.js";
import { readPicture } from "./png.js";
import { reportUsage } from "./usage.js";

/** @typedef {{ id: string, file: string }} Image */

/** A category that scores less in a view is an issue there. */
const GOOD = 9;

/** @type {Record<string, string>} */
const complaints = {
  form: "The outlines are not where the reference has them",
  colour: "The colours are not the reference's",
  detail: "The amount of fine detail is not the reference's",
  light: "The highlights are not where the reference has them",
};

/** @type {{ views: Image[], references: Image[] }} */
const request = JSON.parse(readFileSync(process.env.LOOPPROOF_REQUEST ?? 0, "utf8"));

const views = request.views.map(({ id, file }) => {
  const match = request.references.find((reference) => basename(reference.id, ".png") === id);
  if (!match) throw new Error(`the view "${id}" has no reference; add review/references/${id}.png`);
  const [picture, reference] = [readPicture(file), readPicture(match.file)];
  return { id, measures: measure(picture, reference), dark: id === "lantern" && lamplight(picture) < lamplight(reference) / 2 };
});

const findings = views.flatMap(({ id, measures }) => Object.entries(measures).map(([category, found]) => ({ view: id, category, ...found })));
const scoresOf = (/** @type {string} */ category) => findings.filter((f) => f.category === category).map((f) => f.score);
const rounded = (/** @type {number} */ value) => Math.round(value * 100) / 100;
const names = Object.keys(complaints);

reportUsage("scripted-critic");
console.log(JSON.stringify({
  categories: Object.fromEntries(names.map((category) => [category, rounded(mean(scoresOf(category)))])),
  issues: findings
    .filter(({ score }) => score < GOOD)
    .sort((a, b) => a.score - b.score)
    .slice(0, 4)
    .map(({ view, category, region, score }) => ({ id: `${category}-${view}`, view, region, detail: `${complaints[category]} (${score.toFixed(1)} of 10).` })),
  // How far the views disagree, from 0 to 1.
  uncertainty: rounded(mean(names.map((category) => Math.max(...scoresOf(category)) - Math.min(...scoresOf(category)))) / 10),
  vetoes: views.some(({ dark }) => dark) ? ["the lamp is dark"] : [],
}));
