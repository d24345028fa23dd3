import { chatRequest } from "../support/assay";
import {
  comment,
  finish,
  isRightUnder,
  line,
  lines,
  PROMPT,
  plus,
  proposedChange,
  reload,
  saveComment,
  threads,
} from "../support/review";
import { button, confirm, expect, field, link, region, test } from "../support/test";

test("drafts and unsaved text survive a reload, and become a review", async ({ page, assay }) => {
  const { experiment, candidate } = await proposedChange(assay);
  await assay.open(`/experiments/${experiment}`);
  const diff = region(page, "Prompt diff");
  await plus(diff, "Never give a date.").click();
  await field(page, "Comment").fill("Why never");
  await expect(page).toHaveURL(new RegExp(`candidate=${candidate}`));
  await reload(page);
  await expect(field(page, "Comment")).toHaveValue("Why never");
  await link(page, "Source").click();
  await link(page, /^Prompt, line \d+ after/).click();
  await button(page, "Add comment").click();
  await expect(threads(diff)).toContainText(/Pending.*Why never/);
  await comment(diff, "Always give a date.", "Not needed", "left");

  await reload(page);
  await expect(field(page, "Comment")).toHaveCount(0);
  await expect(button(page, "Finish review (2)")).toBeVisible();
  await confirm(page, "Delete this comment");
  await expect(threads(diff)).toHaveText([/Why never/]);
  await button(diff, "Edit this comment").click();
  await expect(field(page, "Comment")).toBeFocused();
  await page.keyboard.type(", **ever**?");
  await button(diff, "Save comment").click();
  await expect(threads(diff).locator(".prose strong")).toHaveText("ever");

  await button(page, "Finish review (1)").click();
  await field(page, "Summary").fill("One question.");
  await expect(page.getByRole("dialog")).toContainText(/No agent is configured.*assay agent configure/);
  await expect(button(page, "Send to Agent")).toBeDisabled();
  await reload(page);
  await finish(page);
  await expect(region(page, "Reviews")).toContainText(/Comment.*One question.*Careful.*Why never/s);
  await expect(threads(diff)).not.toContainText("Pending");

  await button(diff, "Reply").click();
  await field(diff, "Reply").fill("The record has none.");
  await reload(page);
  await button(diff, "Send reply").click();
  await expect(diff.locator(".reply")).toContainText("The record has none.");
  await expect(diff.locator(".reply")).not.toContainText("Agent");
  await button(diff, "Resolve").click();
  await expect(diff.locator(".reply")).toBeHidden();
  await link(region(page, "Reviews"), /^Prompt/).click();
  await confirm(page, "Delete this reply");
  await expect(diff.locator(".reply")).toHaveCount(0);
  await confirm(page, "Delete this review");
  await expect(threads(page)).toHaveCount(0);
});

test("a range is chosen by shift-click, by dragging and by keyboard", async ({ page, assay }) => {
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.addCandidate(id, "Rules", `Be brief.\n${lines(300, "rule")}`);
  await assay.open(`/experiments/${id}`);
  const diff = region(page, "Prompt diff");
  const highlighted = diff.locator(".line.right.noted code");
  const rules = (...numbers: number[]) => numbers.map((n) => `rule ${n}`);

  await plus(diff, "rule 2").click();
  await plus(diff, "rule 250").click({ modifiers: ["Shift"] });
  await expect(region(page, "New comment")).toContainText("at most 200 rows");
  await plus(diff, "rule 0").click({ modifiers: ["Shift"] });
  const first = await saveComment(page, "By shift-click");
  await expect(highlighted).toHaveText(rules(0, 1, 2));
  expect(await isRightUnder(first, line(diff, "rule 2"))).toBe(true);

  await plus(diff, "rule 7").dragTo(line(diff, "rule 5"));
  await saveComment(page, "By dragging");
  await expect(highlighted).toHaveText(rules(0, 1, 2, 5, 6, 7));

  await line(diff, "rule 9").getByRole("button").focus();
  for (const key of ["ArrowDown", "Shift+ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(field(page, "Comment")).toBeFocused();
  await expect(highlighted).toHaveText(rules(0, 1, 2, 5, 6, 7, 10, 11));
  await page.keyboard.press("Escape");
  await expect(highlighted).toHaveCount(6);
  await expect(line(diff, "rule 11").getByRole("button")).toBeFocused();
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 390, height: 800 } });

  test("a finger drags over a range", async ({ page, context, assay }) => {
    await assay.open(`/experiments/${(await proposedChange(assay)).experiment}`);
    const diff = region(page, "Prompt diff");
    await line(diff, "Quote prices in euros.").scrollIntoViewIfNeeded();
    const screen = await context.newCDPSession(page);
    for (const [type, text] of [
      ["touchStart", "Greet the customer."],
      ["touchMove", "Quote prices in euros."],
    ] as const) {
      const { x = 0, y = 0 } = (await plus(diff, text).boundingBox()) ?? {};
      await screen.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: x + 10, y: y + 10 }] });
    }
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await saveComment(page, "All three");
    await expect(diff.locator(".line.right.noted")).toHaveCount(3);
  });

  test("a tap comments on either side of the unified diff", async ({ page, assay }) => {
    await assay.open(`/experiments/${(await proposedChange(assay)).experiment}`);
    const diff = region(page, "Prompt diff");
    for (const [text, side] of [
      ["Always give a date.", "left"],
      ["Never give a date.", "right"],
    ] as const) {
      await line(diff, text, side).getByRole("button").tap();
      expect(await isRightUnder(await saveComment(page, `On the ${side}`), line(diff, text, side))).toBe(
        true,
      );
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await link(page, "Edit prompt").click();
    await field(page, "System message").fill("Other");
    await expect(region(page, "Preview")).toContainText("Other");
    await expect(button(page, /^Comment on/)).toHaveCount(0);
  });
});

test("neither a fold nor a long hunk hides a thread", async ({ page, assay }) => {
  const id = await assay.importRequest(chatRequest(lines(300, "kept")));
  await assay.addCandidate(id, "Longer", `${lines(300, "kept")}\n${lines(500, "new")}`);
  await assay.open(`/experiments/${id}`);
  const diff = region(page, "Prompt diff");
  await button(diff, /unchanged lines/)
    .first()
    .click();
  await comment(diff, "kept 150", "In a fold", "left");
  await button(diff, /more rows/).click();
  await comment(diff, "new 480", "Far down");
  await reload(page);
  await expect(threads(diff)).toHaveText([/In a fold/, /Far down/]);
  await expect(diff.locator(".noted.right code")).toHaveText(["kept 150", "new 480"]);
  await expect(diff).not.toContainText("kept 100");
  await expect(diff).not.toContainText("new 450");
  await button(diff, /unchanged lines/)
    .first()
    .click();
  await expect(line(diff, "kept 100")).toHaveCount(1);
  await expect(line(diff, "kept 150")).toHaveCount(1);
});

test("live changes keep typing, focus, folds and the candidate on show", async ({ page, assay }) => {
  const { experiment } = await proposedChange(assay);
  await assay.open(`/experiments/${experiment}`);
  const diff = region(page, "Prompt diff");
  await comment(diff, "Never give a date.", "Why?");
  await finish(page);
  await button(diff, /unchanged lines/)
    .last()
    .click();
  const shown = await diff.locator(".line").count();
  await comment(diff, "Quote prices in euros.", "And this?");
  await button(diff, "Follow up").click();
  await field(page, "Follow-up").fill("ac");
  await page.keyboard.press("ArrowLeft");

  const { reviews } = await assay.call<{ reviews: { id: string }[] }>("get_discussion", { experiment });
  await assay.call("create_reply", {
    experiment,
    review: reviews[0]?.id,
    comment_index: 0,
    text: "Because.",
  });
  await assay.addCandidate(experiment, "Newer", "Be new.");
  await assay.call("create_scenario", { experiment, label: "Later" });
  await expect(diff).toContainText("Because.");
  await expect(field(page, "Scenario")).toBeVisible();
  await page.keyboard.type("b");
  await expect(field(page, "Follow-up")).toHaveValue("abc");
  await expect(diff.locator(".line")).toHaveCount(shown);
  await link(page, "Newer").click();
  await expect(diff).toContainText("Be new.");
  await expect(page.getByText("New candidate")).toHaveCount(0);

  await link(page, "Edit prompt").click();
  await field(page, "System message").fill("Half typed");
  await assay.addCandidate(experiment, "Newest", "Be newest.");
  await expect(field(page, "Start from")).toContainText("Newest");
  await page.keyboard.type("!");
  await expect(field(page, "System message")).toHaveValue("Half typed!");
});

test("a thread stays reachable from another candidate, and when its own is deleted", async ({
  page,
  assay,
}) => {
  const { experiment } = await proposedChange(assay);
  await assay.open(`/experiments/${experiment}`);
  await comment(region(page, "Prompt diff"), "Never give a date.", "Too strict");
  await finish(page);
  await assay.addCandidate(experiment, "Newer", "Be new.");
  await assay.open(`/experiments/${experiment}?artifact=source`);
  await link(region(page, "Reviews"), /^Prompt · Careful/).click();
  await expect(threads(region(page, "Prompt diff"))).toBeFocused();
  await confirm(page, "Delete candidate");
  const detached = threads(region(page, "Threads on deleted candidates and scenarios"));
  await expect(detached).toContainText(/Careful.*Always give a date.*Never give a date.*Too strict/s);
});

test("comments, summaries, replies and snippets stay text", async ({ page, assay }) => {
  const hostile = `</textarea><img src=x id=injected onerror="throw 1">`;
  const markdown = `${hostile} [link](javascript:alert(1)) ![image](https://example.com/a.png)`;
  const experiment = await assay.importRequest(chatRequest(PROMPT));
  const candidate = await assay.addCandidate(experiment, hostile, hostile);
  await assay.open(`/experiments/${experiment}`);
  await plus(region(page, "Prompt diff"), hostile).click();
  await field(page, "Comment").fill(markdown);
  await reload(page);
  await expect(field(page, "Comment")).toHaveValue(markdown);
  await button(page, "Add comment").click();
  await expect(threads(page)).toContainText(hostile);
  const review = (await assay.call("finish_review", { experiment, kind: "comment", summary: markdown })).id;
  await assay.call("create_reply", { experiment, review, comment_index: 0, text: markdown });
  await assay.call("delete_candidate", { id: candidate });
  await expect(page.locator(".snippets")).toContainText(hostile);
  await expect(page.locator(".reply")).toContainText(hostile);
  await button(page, "Copy to conversation").click();
  await expect(page.getByRole("dialog")).toContainText(hostile);
  await expect(page.locator("main img, a[href^='javascript']")).toHaveCount(0);
});
