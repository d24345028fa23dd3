// Threads on a response, which each replay may change.

import type { Page } from "@playwright/test";
import type { Assay } from "../support/assay";
import {
  comment,
  finish,
  isRightUnder,
  line,
  plus,
  proposedChange,
  reload,
  threads,
} from "../support/review";
import { button, expect, field, link, region, test } from "../support/test";

/** The candidate answers "No date." once, and "Ask the carrier." from then on. */
async function openFirstResponse(page: Page, assay: Assay) {
  await assay.addSimulator([
    { contains: ["Never"], times: 1, text: "No date." },
    { contains: ["Never"], text: "Ask the carrier." },
    { text: "On Monday." },
  ]);
  const { experiment } = await proposedChange(assay);
  const batch = await assay.replay(experiment);
  await assay.open(`/experiments/${experiment}`);
  return { experiment, batch, diff: region(page, "Response diff") };
}

test("a follow-up keeps its snapshot, focus and caret after a newer replay", async ({ page, assay }) => {
  const { experiment, diff } = await openFirstResponse(page, assay);
  const thread = await comment(diff, "No date.", "Too curt");
  await finish(page);
  await button(thread, "Follow up").click();
  await field(page, "Follow-up").fill("Still curt");
  for (const _ of "curt") await page.keyboard.press("ArrowLeft");
  await assay.replay(experiment);
  await expect(thread).toContainText(/Outdated.*On Monday.*No date\./s);
  await expect(line(diff, "Ask the carrier.")).toBeVisible();
  await expect(field(page, "Follow-up")).toBeFocused();
  await page.keyboard.type("too ");
  await button(thread, "Add follow-up").click();
  await expect(thread).toContainText(/Pending.*Still too curt/);
  await finish(page, "Request changes");
  await expect(thread).toContainText(/No date\..*Comment.*Too curt.*Request changes.*Still too curt/s);
});

test("a draft on a changed response is kept, moved or deleted before finishing", async ({ page, assay }) => {
  const { experiment, diff } = await openFirstResponse(page, assay);
  const kept = await comment(diff, "No date.", "To keep");
  const moved = await comment(diff, "No date.", "To move");
  const deleted = await comment(diff, "No date.", "To drop");
  await assay.replay(experiment);
  await expect(kept).toContainText("The response has changed");
  await button(page, "Finish review (3)").click();
  await expect(button(page, "Save")).toBeDisabled();
  await link(page.getByRole("dialog"), /^Response/)
    .first()
    .click();

  await expect(region(page, "Prompt diff")).toHaveCount(0);
  await button(kept, "Keep on the earlier response").click();
  await expect(kept).not.toContainText("The response has changed");
  await button(moved, "Move to the current one").click();
  await plus(diff, "Ask the carrier.").click();
  await expect.poll(() => isRightUnder(moved, line(diff, "Ask the carrier."))).toBe(true);
  await button(deleted, "Delete it").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await expect(button(page, "Finish review (2)")).toBeVisible();
  await finish(page);
  await expect(threads(diff)).toHaveText([/To move/, /Outdated.*No date\..*To keep/s]);
});

test("a replay does not take the response from under an open composer", async ({ page, assay }) => {
  const { experiment, diff } = await openFirstResponse(page, assay);
  await plus(diff, "No date.").click();
  await field(page, "Comment").fill("About the first");
  await assay.replay(experiment);
  await expect(region(page, "Results")).toContainText("2 unscored");
  await expect(field(page, "Comment")).toBeFocused();
  await expect(line(diff, "No date.")).toBeVisible();
  await reload(page);
  await expect.poll(() => isRightUnder(region(page, "New comment"), line(diff, "No date."))).toBe(true);
  await button(page, "Add comment").click();
  await expect(line(diff, "Ask the carrier.")).toBeVisible();
  await expect(threads(diff)).toContainText(/No date\..*About the first.*The response has changed/s);
});

test("a composer whose runs are deleted closes, and keeps its text", async ({ page, assay }) => {
  const { experiment, batch, diff } = await openFirstResponse(page, assay);
  await plus(diff, "No date.").click();
  await field(page, "Comment").fill("Worth keeping");
  await button(page, "Finish review").click();
  await expect(page.getByRole("dialog")).toContainText("still writing is not part of this review");
  await field(page, "Summary").fill("Half");
  await assay.replay(experiment);
  await assay.call("delete_batch", { id: batch });
  await expect(diff).toContainText("Ask the carrier.");
  await page.keyboard.type(" typed");
  await expect(field(page, "Summary")).toHaveValue("Half typed");
  await page.keyboard.press("Escape");
  await plus(diff, "Ask the carrier.").click();
  await expect(field(page, "Comment")).toHaveValue("Worth keeping");
});
