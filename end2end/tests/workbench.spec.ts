import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type { Assay } from "../support/assay";
import { button, confirm, expect, field, link, region, test } from "../support/test";

const answers = (page: Page) => page.getByRole("region", { name: /^Answer / });
const rows = (page: Page, name: string) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
const tab = (page: Page, name: string) =>
  link(page.getByRole("navigation", { name: "Workbench", exact: true }), name);

async function price(assay: Assay, ...models: string[]): Promise<void> {
  for (const id of models) {
    await assay.call("set_model", { id, revision: 0, prices: { input: 1, output: 2 } });
  }
}

async function exported(page: Page, name: string): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, name).click()]);
  return readFileSync(await download.path(), "utf8");
}

async function setUpLab(page: Page, assay: Assay): Promise<void> {
  await price(assay, "sim:heron", "sim:walrus");
  await assay.open("/workbench/lab");
  await button(page, "New lab").click();
  await field(page, "Route or model 1").fill("sim:heron");
  await field(page, "Route or model 2").fill("sim:walrus");
}

test("a lab is rated blind by keyboard, and its report is saved, exported and deleted", async ({
  page,
  assay,
}) => {
  await assay.addSimulator([
    { model: "heron", text: "A <b>careful</b> answer.", chunk_delay_ms: 5 },
    { model: "walrus", text: "A careless answer.", omit_usage: true },
  ]);
  await setUpLab(page, assay);
  await field(page, "Conversation").selectOption("Your own prompt");
  await field(page, "Message").fill("Describe the harbour.");
  await button(page, "Review").click();
  await expect(page.getByRole("dialog")).toContainText(/2, one at a time.*2,048 tokens.*no retries/);
  await button(page, "Start lab").click();
  await expect(answers(page)).toHaveText([/Completed/, /Completed/]);

  await assay.open(page.url());
  await expect(page.getByText("A <b>careful</b> answer.")).toBeVisible();
  expect(await page.content()).not.toMatch(/heron|walrus/);
  await expect(button(page, "Reveal the models")).toBeDisabled();
  await page.getByRole("radio").first().focus();
  for (const answer of await answers(page).all()) {
    const score = (await answer.innerText()).includes("careless") ? "2" : "5";
    await page.keyboard.type(score.repeat(await answer.getByRole("radiogroup").count()));
  }
  await expect(button(page, "Reveal the models")).toBeFocused();
  await page.keyboard.press("Enter");

  await expect(rows(page, "Standings")).toHaveText([/sim:heron.*Simulated.*5\.00/, /sim:walrus.*2\.00/]);
  const measured = (model: string, name: string) =>
    rows(page, "Measurements").filter({ hasText: model }).locator(`[data-label="${name}"]`);
  await expect(measured("heron", "First visible")).toHaveText(/\d m?s/);
  await expect(measured("walrus", "Tokens a second")).toHaveText("unknown");
  await button(page, "Save report").click();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  const report = await exported(page, "Export");
  expect(report).toContain("sim:heron");
  expect(report).not.toMatch(/careful|harbour/);

  await tab(page, "Lab").click();
  await expect(rows(page, "Labs")).toHaveText([/sim:heron, sim:walrus.*Saved/]);
  await confirm(page, /^Delete lab/);
  await expect(page.getByText("No labs yet")).toBeVisible();
});

test("Stop cancels a lab's live trial and its queue", async ({ page, assay }) => {
  await assay.addSimulator([{ text: "On and on. ".repeat(300), chunk_delay_ms: 200 }]);
  await setUpLab(page, assay);
  await field(page, "Runs of each").selectOption("2");
  await button(page, "Review").click();
  await button(page, "Start lab").click();
  await expect(answers(page).first()).toContainText("On and on.");
  await button(page, "Stop").click();
  await expect(answers(page)).toHaveText([/Stopped/, /Stopped/, /Stopped/, /Stopped/]);
  await expect(page.getByRole("radio")).toHaveCount(0);
  await expect.poll(async () => (await assay.call<{ blind_calls: number }>("get_usage")).blind_calls).toBe(1);
  await button(page, "Reveal the models").click();
  await expect(rows(page, "Measurements")).toHaveCount(4);
});

test("sampled traffic leads to a proposal that changes which model answers", async ({ page, assay }) => {
  test.slow();
  const verdict = (winner: string) => JSON.stringify({ reasons: [], winner, confidence: 0.9 });
  await assay.addSimulator([
    { model: "judge", contains: ['"answer_a":{"text":"It arrives'], text: verdict("A") },
    { model: "judge", text: verdict("B") },
    { model: "strong", text: "It arrives on Monday." },
    { model: "weak", text: "No idea." },
  ]);
  await price(assay, "sim:weak", "sim:strong", "sim:judge");
  const models = [
    { model: "sim:weak", task_scores: { chat: 80 } },
    { model: "sim:strong", task_scores: { chat: 70 } },
  ];
  await assay.call("save_policy", { version: 0, policy: { models } });
  const key = await assay.createKey("shop", { shadow_eval_rate: 0.2 });
  let order = 0;
  const answeredBy = async () =>
    (await assay.ask(key, "auto:intelligence", `Where is my order ${++order}?`)).headers.get("x-assay-model");
  const evaluation = () => assay.call<{ samples: number }>("get_evaluation");
  expect(await answeredBy()).toBe("sim:weak");
  while ((await evaluation()).samples < 40) {
    expect(order, "requests without enough samples").toBeLessThan(1000);
    await Promise.all(Array.from({ length: 10 }, answeredBy));
  }

  await assay.open("/workbench");
  await link(page, "Set up evaluation").click();
  await button(page, "Edit settings").click();
  await field(page, "Enable evaluation").check();
  await field(page, "Chat").fill("sim:strong");
  await field(page, "Judge").fill("sim:judge");
  await page.getByText("Limits", { exact: true }).click();
  await field(page, "Replays in a run").fill("20");
  await button(page, "Save").click();
  await expect(page.getByRole("list", { name: "Recipients" })).toHaveText(
    /sim.*Candidates.*strong.*Judges.*judge/,
  );
  await expect(field(page, "Daily budget")).toHaveValue(/\d/);
  await button(page, "Confirm and enable").click();
  for (const replays of [20, 40]) {
    await button(page, "Run now").click();
    await expect(page.getByText(`${replays} of 50`)).toBeVisible();
    await expect(region(page, "Latest run")).toContainText("Ended");
  }

  await tab(page, "League").click();
  await expect(region(page, "Chat, simulated")).toBeVisible();
  await expect(rows(page, "Standings")).toHaveText([/sim:strong.*40–0–0/, /sim:weak.*0–40–0/]);
  await expect(page.getByRole("figure")).toHaveCount(2);
  await expect(rows(page, "Win matrix").first()).toContainText("100%");
  expect(await exported(page, "Export league")).not.toMatch(/Monday|my order/);

  await tab(page, "Audit").click();
  const left = await region(page, "Left").innerText();
  await expect(page.getByRole("main")).not.toContainText("sim:");
  await page.keyboard.press(left.includes("Monday") ? "l" : "r");
  await expect(page.getByText(/^1 vote given/)).toBeVisible();

  await tab(page, "Samples").click();
  await rows(page, "Samples").first().getByRole("link").click();
  await expect(page.getByRole("dialog")).toContainText("sim:weak");
  await expect(page.getByRole("dialog")).not.toContainText("No idea.");
  await button(page, "Load sample text").click();
  await expect(page.getByRole("dialog")).toContainText("No idea.");
  await page.keyboard.press("Escape");
  await expect(page).toHaveURL(/samples$/);

  await tab(page, "League").click();
  await expect(rows(page, "Judges").locator('[data-label="Agrees with votes"]')).toHaveText(/^100%.*of 1$/);
  await link(page, "Propose update").click();
  await expect(rows(page, "Changes").filter({ hasText: "sim:strong" })).toContainText("70 → 85");
  await expect(button(page, "Apply")).toBeDisabled();
  await page.getByLabel(/^Use these scores/).check();
  await button(page, "Apply").click();
  await expect(page.getByText("No change is proposed")).toBeVisible();
  expect(await answeredBy()).toBe("sim:strong");

  await confirm(page, "Roll back", "Roll back");
  await expect(page.getByRole("list", { name: "Applied" })).toContainText("Rolled back");
  expect(await answeredBy()).toBe("sim:weak");
});
