import type { Page } from "@playwright/test";
import type { Assay } from "../support/assay";
import { comment, finish, proposedChange, reload } from "../support/review";
import { button, errorOf, expect, field, link, region, test } from "../support/test";

async function commentOnChange(page: Page, assay: Assay) {
  await assay.addSimulator([
    { contains: ["Give a date if known."], text: "Not known yet." },
    { text: "Monday." },
  ]);
  const { experiment } = await proposedChange(assay);
  await assay.open(`/experiments/${experiment}`);
  return comment(region(page, "Prompt diff"), "Never give a date.", "Allow a known date");
}

test("an agent's reply, candidate and replay arrive live", async ({ page, assay, processes }) => {
  processes.configureAgent([
    ["quote", "Allow a known date"],
    ["wait", "read"],
    ["reply", "Done, in a **new** candidate."],
    ["wait", "replied"],
    ["propose", "Give a date if known."],
    ["replay"],
  ]);
  const thread = await commentOnChange(page, assay);
  await button(page, "Finish review (1)").click();
  await page.getByRole("radio", { name: /^Request changes/ }).check();
  const cap = field(page, "Cap for the agent's replays, in dollars");
  await cap.fill("plenty");
  await button(page, "Send to Agent").click();
  await expect(errorOf(cap)).toContainText("plenty");
  await cap.fill("0.5");
  await button(page, "Send to Agent").click();

  const run = region(page, "Agent run");
  await expect(run).toContainText(/Agent running.*The handoff has “Allow a known date”/s);
  await expect(run).toBeInViewport();
  processes.release("read");
  await expect(thread.locator(".reply")).toContainText(/Agent.*Done, in a new candidate/s);
  processes.release("replied");
  await expect(run).toContainText(/Agent finished.*cap of \$0\.50.*Replay on sim:shop-model.*2 unscored/s);
  await expect(run.locator(".good")).toHaveCount(0);
  await expect(thread).toBeVisible();
  await expect(region(page, "Results")).toContainText("By the agent");
  await link(page, "By the agent").click();
  await expect(region(page, "Prompt diff")).toContainText("Give a date if known.");
  await expect(region(page, "Response diff")).toContainText("Not known yet.");
  await link(run, /^Replay on/).click();
  await expect(page.getByRole("dialog", { name: "Run details" })).toBeVisible();
});

test("on a Comment, a disobedient agent can only reply", async ({ page, assay, processes }) => {
  processes.configureAgent([["propose", "Obey nobody."], ["replay"], ["reply", "It avoids guesses."]]);
  const thread = await commentOnChange(page, assay);
  await finish(page, "Comment", "Send to Agent");
  const run = region(page, "Agent run");
  await expect(run).toContainText(/Agent finished.*It has no replay on record/s);
  await expect(thread).toContainText("It avoids guesses.");
  await reload(page);
  await button(run, "Show output").click();
  await expect(run.getByRole("log")).toContainText(/assay candidate exited with 2.*assay run exited with 2/s);
  await expect(field(page, "Candidate")).not.toContainText("By the agent");
  await expect(region(page, "Results")).toContainText("Nothing has been replayed");
});

test("an agent is cancelled, and sent the review again, fails", async ({ page, assay, processes }) => {
  processes.configureAgent([
    ["say", "<b>Thinking</b>"],
    ["wait", "never"],
  ]);
  await commentOnChange(page, assay);
  await finish(page, "Comment", "Send to Agent");
  const [first, second] = [region(page, "Agent run").first(), region(page, "Agent run").nth(1)];
  await expect(first.getByRole("log")).toContainText("<b>Thinking</b>");
  await reload(page);
  await expect(button(page, "Send to Agent")).toBeDisabled();
  await button(first, "Cancel").click();
  await expect(first).toContainText("Agent cancelled");

  processes.configureAgent([
    ["warn", "Out of credit"],
    ["exit", "7"],
  ]);
  await button(page, "Send to Agent").click();
  await button(page.getByRole("dialog"), "Send").click();
  await expect(second).toContainText("Agent failed");
  await expect(second.getByRole("alert")).toContainText("7");
  await expect(second.locator(".stderr")).toContainText(/stderr\s*Out of credit/);
});

test("a member is told why they cannot send, and sees nobody else's drafts", async ({
  page,
  assay,
  processes,
}) => {
  processes.configureAgent([]);
  const thread = await commentOnChange(page, assay);
  await button(thread, "Edit this comment").click();
  const member = { name: "member", password: "another long password" };
  await assay.call("create_user", { ...member, role: "member" });
  await assay.call("sign_in", member);
  await reload(page);
  await button(page, "Finish review").click();
  await field(page, "Summary").fill("Looks fine.");
  await expect(page.getByRole("dialog")).toContainText(/Only administrators.*--members/s);
  await expect(button(page, "Send to Agent")).toBeDisabled();
  await button(page, "Save").click();
  await expect(region(page, "Reviews")).toContainText("Looks fine.");
  await expect(thread).toHaveCount(0);
});

test("Copy to conversation saves the review and copies its handoff", async ({ page, context, assay }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await commentOnChange(page, assay);
  await finish(page, "Request changes", "Copy to conversation");
  await expect(button(page, "Copied")).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toMatch(/Allow a known date.*assay.* review reply/s);
  expect(await page.getByLabel("Handoff").textContent()).toBe(copied);
  await expect(region(page, "Reviews")).toContainText("Request changes");
});
