// The steps of a review, as a person takes them.

import type { Locator, Page } from "@playwright/test";
import { type Assay, chatRequest, hydrated } from "./assay";
import { button, expect, field, region } from "./test";

export const PROMPT = "Greet the customer.\nAlways give a date.\nQuote prices in euros.";

export const lines = (count: number, word: string) =>
  Array.from({ length: count }, (_, n) => `${word} ${n}`).join("\n");

/** An experiment whose one candidate changes the second line of its prompt. */
export async function proposedChange(assay: Assay): Promise<{ experiment: string; candidate: string }> {
  const experiment = await assay.importRequest(chatRequest(PROMPT));
  const candidate = await assay.addCandidate(experiment, "Careful", PROMPT.replace("Always", "Never"));
  return { experiment, candidate };
}

export const line = (diff: Locator, text: string, side = "right") =>
  diff.locator(`.line.${side}`).filter({ has: diff.page().getByText(text, { exact: true }) });

/** Where a line shows its +. */
export const plus = (diff: Locator, text: string, side = "right") => line(diff, text, side).locator(".sign");

export const threads = (scope: Page | Locator) => scope.getByRole("article", { name: /^Thread on/ });

export async function saveComment(page: Page, text: string): Promise<Locator> {
  const composer = region(page, "New comment");
  await expect(field(composer, "Comment")).toBeFocused();
  await page.keyboard.insertText(text);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(composer).toHaveCount(0);
  const thread = threads(page).filter({ hasText: text });
  await expect(thread).toBeVisible();
  return thread;
}

export async function comment(diff: Locator, on: string, text: string, side = "right"): Promise<Locator> {
  await plus(diff, on, side).click();
  return saveComment(diff.page(), text);
}

export async function finish(page: Page, kind = "Comment", next = "Save"): Promise<void> {
  await button(page, /^Finish review/).click();
  const dialog = page.getByRole("dialog", { name: "Finish your review" });
  await dialog.getByRole("radio", { name: new RegExp(`^${kind}`) }).check();
  await button(dialog, next).click();
  await expect(dialog).toHaveCount(0);
}

export async function reload(page: Page): Promise<void> {
  await page.reload();
  await hydrated(page);
}

/** Whether `lower` begins where `upper` ends, but for padding. */
export async function isRightUnder(lower: Locator, upper: Locator): Promise<boolean> {
  const [above, below] = [await upper.boundingBox(), await lower.boundingBox()];
  const gap = above && below ? below.y - above.y - above.height : -1;
  return gap >= 0 && gap < 16;
}
