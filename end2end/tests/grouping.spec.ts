import { chatRequest } from "../support/assay";
import { comment, isRightUnder, line, lines, reload, threads } from "../support/review";
import { button, expect, field, link, region, test } from "../support/test";

test("edits are grouped in a form, and threads hold in both views", async ({ page, assay }) => {
  const experiment = await assay.importRequest(chatRequest(`Be curt.\n${lines(30, "rule")}\nGuess dates.`));
  const edit = (find: string, replace: string) => ({
    op: "replace-text",
    path: "/messages/0/content",
    find,
    replace,
  });
  const patch = [edit("Be curt.", "Be warm."), edit("Guess dates.", "Admit gaps.")];
  await assay.call("create_candidate", { experiment, label: "Two things", patch });
  await assay.open(`/experiments/${experiment}`);
  const diff = region(page, "Prompt diff");
  await expect(link(diff, "Grouped")).toHaveCount(0);
  const early = await comment(diff, "Admit gaps.", "Made in the plain view");
  await button(diff, "Show 24 unchanged lines").click();
  const apart = await comment(diff, "rule 15", "On a line of no group");

  await button(diff, "Group edits").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Requirement").fill("No <b>invented</b> facts");
  await field(dialog, "Rationale").fill("The record may *lack* a date.");
  await field(dialog, "Expected effect").fill("Fewer wrong dates.");
  await field(dialog, "Source links").fill("javascript:alert(1)");
  await button(dialog, "Add a group").click();
  const second = dialog.getByRole("group", { name: "Edit 2" });
  await expect(second).toContainText(/Guess dates.*Admit gaps/);
  await field(second, "Group").selectOption("Group 1");
  await button(dialog, "Save groups").click();
  await expect(dialog.getByRole("alert")).toContainText(/HTTP/i);
  await field(dialog, "Source links").first().fill("https://example.com/prompt.py#L7");
  await button(dialog, "Save groups").click();

  const group = region(diff, "No <b>invented</b> facts");
  await expect(group).toContainText(/may lack a date.*Fewer wrong dates.*Admit gaps/s);
  await expect(group).not.toContainText("Be warm.");
  await expect(link(group, "https://example.com/prompt.py#L7")).toBeVisible();
  expect(await isRightUnder(early, line(group, "Admit gaps."))).toBe(true);
  await expect(apart.locator(".snippets")).toContainText("rule 15");
  await expect(apart).not.toContainText("Outdated");
  const late = await comment(region(diff, "Other edits"), "Be warm.", "Made in the grouped view");

  await link(diff, "Plain").click();
  await expect(group).toHaveCount(0);
  await reload(page);
  await expect(threads(diff)).toHaveCount(3);
  for (const [thread, text] of [
    [late, "Be warm."],
    [apart, "rule 15"],
    [early, "Admit gaps."],
  ] as const) {
    expect(await isRightUnder(thread, line(diff, text))).toBe(true);
  }

  await button(diff, "Group edits").click();
  await expect(field(second, "Group")).toHaveValue("1");
  await button(dialog, "Remove this group").click();
  await button(dialog, "Save groups").click();
  await expect(link(diff, "Grouped")).toHaveCount(0);
});
