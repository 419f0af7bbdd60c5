// Plays one turn of a conversation. It calls the hooks that `loopproof init --agent claude` installed, as Claude Code does.
import { execSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { work } from "./tasks.js";

const settings = ".claude/settings.local.json";
const prompt = process.argv[2];
if (!prompt || !existsSync(settings)) {
  console.error('Run `loopproof init --agent claude`, and then: node stand-in/chat.js "PROMPT"');
  process.exit(2);
}
const { hooks } = JSON.parse(readFileSync(settings, "utf8"));

/**
 * Sends one event to its hook, and prints what the hook has to tell you.
 * @param {string} name
 * @param {object} fields
 * @returns {{decision?: string}}
 */
function send(name, fields) {
  const input = JSON.stringify({ hook_event_name: name, session_id: "stand-in", cwd: process.cwd(), ...fields });
  const reply = JSON.parse(execSync(hooks[name][0].hooks[0].command, { input, encoding: "utf8" }).trim() || "{}");
  if (reply.systemMessage) console.log(reply.systemMessage);
  return reply;
}

send("UserPromptSubmit", { prompt });
if (prompt.startsWith("loopproof accept")) process.exit(0);
for (let sentBack = false; ; sentBack = true) {
  const call = { tool_name: "Bash", tool_use_id: randomUUID(), tool_input: { command: "node stand-in/tasks.js" } };
  send("PreToolUse", call);
  const words = work(prompt, { sentBack, prompt });
  send("PostToolUse", { ...call, tool_response: { stdout: "", stderr: "" } });
  console.log(`agent: ${words}`);
  if (send("Stop", { stop_hook_active: sentBack }).decision !== "block") break;
}
