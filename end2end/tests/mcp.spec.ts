// The official MCP client works an experiment, while a person reviews it in the browser.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { chatRequest } from "../support/assay";
import type { Processes } from "../support/processes";
import { expect, test } from "../support/test";

const RULES = [
  { contains: ["Always give a date."], text: "It arrives on Friday." },
  { text: "I have no date yet." },
];
const FIX = { op: "replace-text", path: "/messages/0/content", find: "Always", replace: "Never" };

async function connect(processes: Processes, ...options: string[]) {
  const client = new Client({ name: "Scripted client", version: "1" });
  await client.connect(new StdioClientTransport(processes.command("mcp", ...options)));
  const answer = async (name: string, input: Record<string, unknown>, isError: boolean) => {
    const result = await client.callTool({ name, arguments: input });
    const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("");
    expect(result.isError ?? false, text).toBe(isError);
    return text;
  };
  return {
    client,
    text: (name: string, input: Record<string, unknown>) => answer(name, input, false),
    call: async (name: string, input: Record<string, unknown>) =>
      JSON.parse(await answer(name, input, false)),
    refusal: (name: string, input: Record<string, unknown>) => answer(name, input, true),
  };
}

test("an MCP client imports, reads a review, patches, replays and replies", async ({
  assay,
  page,
  processes,
}, info) => {
  await assay.addSimulator(RULES);
  const agent = await connect(processes);
  const file = info.outputPath("request.json");
  writeFileSync(file, JSON.stringify(chatRequest("Be brief.\nAlways give a date.")));
  const { id: experiment } = await agent.call("import_experiment", { file });

  const part = await agent.text("get_source", { id: experiment, pointer: "/messages/1/content" });
  expect(part).toBe("Where is my order?");

  const first = await assay.addCandidate(experiment, "Polite", "Be polite.\nAlways give a date.");
  const line = { side: "right", number: 9 };
  const anchor = { candidate: first, first: line, last: line };
  await assay.call("create_draft", { experiment, anchor, text: "It still invents dates." });
  await assay.call("finish_review", { experiment, kind: "request-changes" });
  await assay.open(`/experiments/${experiment}?candidate=${first}`);

  const review = (await agent.call("get_discussion", { experiment })).reviews[0].id;
  const handoff = await agent.text("get_handoff", { experiment, review });
  expect(handoff).toMatch(/After:\n```text\nAlways give a date.\n```[\s\S]*It still invents dates./);
  const groups = [{ requirement: "No invented dates", edits: [0] }];
  const { id: candidate } = await agent.call("create_candidate", {
    experiment,
    label: "Honest",
    patch: [FIX],
    groups,
  });
  const checks = [{ type: "not-icontains", value: "friday" }];
  await agent.call("create_scenario", { experiment, label: "No date", checks });
  const replay = { experiment, candidates: [candidate], max_cost_usd: 0.5 };
  expect(await agent.call("plan_replay", replay)).toMatchObject({ runs: 2, cap_usd: 0.5 });
  expect((await agent.call("start_replay", replay)).counts).toMatchObject({ passed: 1, failed: 1 });
  const { diff } = await agent.call("get_diff", { experiment, artifact: "response" });
  expect(diff).toContain("-It arrives on Friday.\n+I have no date yet.");
  await agent.call("create_reply", {
    experiment,
    review,
    comment_index: 0,
    text: "Fixed, in one run of one case.",
  });

  const thread = page.getByRole("article", { name: /^Thread on/ });
  await expect(thread).toContainText("Fixed, in one run of one case.");
  await expect(thread).toContainText("Scripted client");
  await expect(page.getByRole("link", { name: /Run history/ })).toContainText("1");
  await expect(page.getByRole("option", { name: "Honest" })).toBeAttached();
  await agent.client.close();
});

test("an MCP session's replays share one cap, and bad input is explained", async ({ assay, processes }) => {
  await assay.addSimulator([{ text: "Soon.", usage: { input_tokens: 0, output_tokens: 100 } }]);
  await assay.call("set_model", { id: "sim:shop-model", revision: 1, prices: { input: 0, output: 10_000 } });
  const agent = await connect(processes, "--max-cost", "2.5");
  const experiment = await assay.importRequest(chatRequest("Be brief."));

  expect(await agent.refusal("start_replay", { experiment, max_cost_usd: 3 })).toContain("has $2.50 left");
  expect((await agent.call("start_replay", { experiment })).job.spent_usd).toBe(1);
  expect((await agent.call("start_replay", { experiment, repeats: 3 })).job.state).toBe("cap_reached");
  expect(await agent.refusal("start_replay", { experiment })).toContain("has $0.50 left");

  expect(await agent.refusal("create_candidate", { experiment, label: "Fix", patch: [FIX] })).toContain(
    "not found",
  );
  expect(await agent.refusal("get_diff", { experimnet: experiment })).toContain("unknown field `experimnet`");
  await agent.client.close();
});

test("a replay starts no more calls once its client has left", async ({ assay, processes }) => {
  await assay.addSimulator([{ delay_ms: 200 }]);
  const agent = await connect(processes);
  const experiment = await assay.importRequest(chatRequest("Be brief."));
  const left = agent.call("start_replay", { experiment, repeats: 500, concurrency: 1 }).catch(() => {});
  type Page = { batches: { job: { state: string }; counts: { unscored: number } }[] };
  const batch = async () => (await assay.call<Page>("list_batches", { experiment })).batches[0];
  await expect.poll(async () => (await batch())?.counts.unscored ?? 0).toBeGreaterThan(0);
  await Promise.all([agent.client.close(), left]);
  await expect.poll(batch).toMatchObject({ job: { state: "interrupted" }, counts: { error: 0 } });
  expect((await batch())?.counts.unscored).toBeLessThan(500);
});

test("the manual and the skill name exactly the tools that there are", async ({ processes }) => {
  const agent = await connect(processes);
  const tools = (await agent.client.listTools()).tools.map((tool) => tool.name);
  const named = (file: string) => {
    const rows = readFileSync(join(import.meta.dirname, "../..", file), "utf8").match(/^\|.*/gm) ?? [];
    return new Set(rows.join().match(/(?<=`)(list|get|create|import|group|plan|start|cancel)_\w+(?=`)/g));
  };
  expect(named("docs/agents.md")).toEqual(new Set(tools));
  expect(tools).toEqual(expect.arrayContaining([...named("skills/assay/references/commands.md")]));
  await agent.client.close();
});
