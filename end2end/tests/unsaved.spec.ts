// What a person has typed or chosen is neither lost nor changed on its way into a review.

import { chatRequest, hydrated } from "../support/assay";
import { comment, finish, line, plus, proposedChange, reload, saveComment } from "../support/review";
import { button, expect, field, link, region, test } from "../support/test";

test("a range from removed into added lines covers what the unified diff shows", async ({ page, assay }) => {
  const experiment = await assay.importRequest(chatRequest("old one\nold two\nold three"));
  await assay.addCandidate(experiment, "New", "new one\nnew two\nnew three");
  const scenario = (await assay.call("create_scenario", { experiment, label: "Refund" })).id;
  await assay.open(`/experiments/${experiment}?view=unified`);
  const diff = region(page, "Prompt diff");
  await plus(diff, "old three", "left").dragTo(line(diff, "new one"));
  await saveComment(page, "Across");
  await expect(diff.locator(".noted code")).toHaveText([/(old three|new one)/, /(old three|new one)/]);
  expect(await assay.call("get_discussion", { experiment })).toMatchObject({
    threads: [{ snapshot: { before: "old three", after: "new one", anchor: { scenario } } }],
  });
});

test("two tabs keep their unsaved comments apart", async ({ page, context, assay }) => {
  await assay.open(`/experiments/${(await proposedChange(assay)).experiment}`);
  const other = await context.newPage();
  await other.goto(page.url());
  await hydrated(other);
  await plus(region(page, "Prompt diff"), "Never give a date.").click();
  await field(page, "Comment").fill("In the first tab");
  await comment(region(other, "Prompt diff"), "Quote prices in euros.", "In the second tab");
  await reload(page);
  await expect(field(page, "Comment")).toHaveValue("In the first tab");
});

test("a review waits for an open edit, and its threads are announced on other candidates", async ({
  page,
  assay,
}) => {
  const { experiment } = await proposedChange(assay);
  await assay.open(`/experiments/${experiment}`);
  const diff = region(page, "Prompt diff");
  await comment(diff, "Never give a date.", "Why");
  await button(diff, "Edit this comment").click();
  await field(page, "Comment").fill("Why never?");
  await button(page, /^Finish review/).click();
  await expect(page.getByRole("dialog")).toContainText("Save or cancel that edit first");
  await expect(button(page.getByRole("dialog"), "Save")).toBeDisabled();
  await page.keyboard.press("Escape");
  await button(diff, "Save comment").click();
  await expect(field(page, "Comment")).toHaveCount(0);
  await finish(page);

  await assay.addCandidate(experiment, "Newer", "Be new.");
  await assay.open(`/experiments/${experiment}`);
  await link(page, "1 open thread on other candidates").click();
  await expect(diff).toContainText("Why never?");
});

test("an unsaved comment outlives its candidate", async ({ page, assay }) => {
  const { experiment, candidate } = await proposedChange(assay);
  await assay.open(`/experiments/${experiment}`);
  await plus(region(page, "Prompt diff"), "Never give a date.").click();
  await field(page, "Comment").fill("Too strict");
  await assay.call("delete_candidate", { id: candidate });
  await expect(page.locator(".review-bar")).toContainText(/has been deleted.*Too strict/s);
});
