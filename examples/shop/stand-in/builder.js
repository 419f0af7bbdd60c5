// A builder for `loopproof run --exec`. Like any other, it gets its prompt on stdin.
import { readFileSync } from "node:fs";
import { work } from "./tasks.js";

/** @type {{task: string, iteration: number}} */
const request = JSON.parse(readFileSync(process.env.LOOPPROOF_REQUEST ?? "", "utf8"));
console.log(work(request.task, { sentBack: request.iteration > 1, prompt: readFileSync(0, "utf8") }));
