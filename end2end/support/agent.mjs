// A coding agent that follows a script. Like a real one, it reads the handoff and answers through `assay`.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const { ASSAY_EXPERIMENT: experiment, ASSAY_REVIEW: review } = process.env;
const handoff = readFileSync(0, "utf8");
const folder = process.cwd();
let candidate;

/** A refusal is printed, and the script goes on. */
function assay(...args) {
  const { status, stdout, stderr, error } = spawnSync("assay", args, { encoding: "utf8" });
  if (error) throw error;
  if (status === 0) return JSON.parse(stdout);
  console.error(`assay ${args[0]} exited with ${status}: ${stderr}`);
}

const actions = {
  quote: (text) => console.log(`The handoff ${handoff.includes(text) ? "has" : "lacks"} “${text}”`),
  say: (text) => console.log(text),
  warn: (text) => console.error(text),
  // The folder goes when the test ends, so a failed test leaves no process behind.
  async wait(name) {
    while (!existsSync(name)) await (existsSync(folder) ? sleep(50) : process.exit(1));
  },
  reply: (text) => assay("review", "reply", experiment, review, "--comment-index", "0", "--text", text),
  propose(value) {
    writeFileSync("patch.json", JSON.stringify([{ op: "replace", path: "/messages/0/content", value }]));
    const options = ["--label", "By the agent", "--patch", "patch.json", "--rationale", "As asked."];
    candidate = assay("candidate", experiment, ...options)?.id;
  },
  replay: () => assay("run", experiment, "--candidate", candidate ?? "baseline"),
  exit(code) {
    process.exitCode = Number(code);
  },
};

for (const [action, text] of JSON.parse(process.argv[2])) await actions[action](text);
