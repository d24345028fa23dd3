// How long large diffs and runs take to show. It prints times and asserts nothing of them; see docs/speed.md.

import type { Page } from "@playwright/test";
import { chatRequest } from "../support/assay";
import { editedPrompt, importLongConversation } from "../support/large";
import { link, test } from "../support/test";
import { type Milestone, stopwatch, timesOf } from "./stopwatch";

const ROUNDS = 5;
const PATH = "/messages/0/content";
const DIFFS = [
  { name: "20 edits", count: 20 },
  { name: "200 edits", count: 200 },
  { name: "1,000 edits", count: 1000 },
  { name: "200 edits in 5 groups", count: 200, groupCount: 5 },
  { name: "200 edits as one `replace`", count: 200, isWhole: true },
  { name: "200 edits in lines of 50 kB", count: 200, sentencesPerLine: 600 },
];

const rows = ["| Page | Opened by | Until | Median | Range |", "|---|---|---|---|---|"];

/** The first round fills the browser's cache with Assay's own files, and is not counted. */
async function measure(page: Page, label: string, milestones: Milestone[], open: () => Promise<unknown>) {
  const rounds: number[][] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    await open();
    rounds.push(await timesOf(page, milestones));
  }
  milestones.forEach((milestone, index) => {
    const times = rounds.slice(1).map((round) => Math.round(round[index] ?? Number.NaN));
    times.sort((one, other) => one - other);
    rows.push(`| ${label} | ${milestone} | ${times[ROUNDS >> 1]} ms | ${times[0]}–${times.at(-1)} ms |`);
  });
}

test.beforeEach(({ page }) => page.addInitScript(stopwatch));
test.afterAll(() => console.log(`\n${rows.join("\n")}`));

for (const { name, count, isWhole, sentencesPerLine, groupCount } of DIFFS) {
  test(`a 1 MB prompt with ${name}`, async ({ page, assay }) => {
    const { before, after, edits } = editedPrompt(count, sentencesPerLine ?? 1);
    const experiment = await assay.importRequest(chatRequest(before), "Large");
    const patch = isWhole
      ? [{ op: "replace", path: PATH, value: after }]
      : edits.map((edit) => ({ op: "replace-text", path: PATH, ...edit }));
    const groups = Array.from({ length: groupCount ?? 0 }, (_, group) => ({
      requirement: `Requirement ${group}`,
      edits: [...patch.keys()].filter((edit) => edit % (groupCount ?? 1) === group),
    }));
    await assay.call("create_candidate", { experiment, label: name, patch, groups });

    const milestones: Milestone[] = ["diff visible", "interactive"];
    await measure(page, `Diff, ${name} | its URL`, milestones, async () => {
      await page.goto("about:blank");
      await page.goto(`${assay.origin}/experiments/${experiment}`);
    });
    await measure(page, `Diff, ${name} | a click`, milestones, async () => {
      await assay.open("/");
      await link(page, "Large").click();
    });
  });
}

test("a run with 500 messages and ten 2 MB images", async ({ page, assay }) => {
  const { id: experiment } = await importLongConversation(assay, 2_000_000);
  const history = `/experiments/${experiment}/runs`;
  // Each round opens a new run, whose images neither the browser nor the server has seen.
  const replay = async () => {
    await page.goto("about:blank");
    return assay.replay(experiment);
  };

  const milestones: Milestone[] = ["output visible", "images decoded"];
  await measure(page, "Run | its URL", milestones, async () => {
    await page.goto(`${assay.origin}${history}?batch=${await replay()}`);
  });
  await measure(page, "Run | a click", milestones, async () => {
    const batch = await replay();
    await assay.open(history);
    await page.locator(`a.row-link[href*="${batch}"]`).click();
  });
});
