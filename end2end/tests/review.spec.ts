import { chatRequest } from "../support/assay";
import { lines } from "../support/review";
import { button, confirm, expect, field, link, region, test } from "../support/test";

test("Chinese is marked by word, split on a wide screen and unified on a narrow one", async ({
  page,
  assay,
}) => {
  const id = await assay.importRequest(chatRequest("请用简洁的语言回答客户的问题。"));
  await assay.addCandidate(id, "Detailed", "请用详细的语言回答客户的问题。");
  await assay.open(`/experiments/${id}`);
  const diff = region(page, "Prompt diff");
  await expect(diff.locator("del")).toHaveText("简洁");
  await expect(diff.locator("ins")).toHaveText("详细");

  const top = async (side: string) => (await diff.locator(side).boundingBox())?.y;
  const isSplit = async () => (await top(".removed")) === (await top(".added"));
  await expect.poll(isSplit).toBe(true);
  await link(page, "Unified").click();
  await expect.poll(isSplit).toBe(false);
  await link(page, "Split").click();
  await page.setViewportSize({ width: 390, height: 800 });
  await expect.poll(isSplit).toBe(false);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("folded lines and long hunks are rendered only in steps", async ({ page, assay }) => {
  const id = await assay.importRequest(chatRequest(lines(1000, "kept")));
  await assay.addCandidate(id, "Longer", `${lines(1000, "kept")}\n${lines(500, "new")}`);
  await assay.open(`/experiments/${id}`);
  const diff = region(page, "Prompt diff");
  await expect(diff).not.toContainText("kept 10");
  await button(diff, /Show 400 of .* unchanged lines/).click();
  await expect(diff).toContainText("kept 10");
  await expect(diff).not.toContainText("kept 600");
  await expect(diff).not.toContainText("new 499");
  await button(diff, /more rows/).click();
  await expect(diff).toContainText("new 499");
});

test("hostile-looking text stays text, on the server and in the browser", async ({ page, assay }) => {
  const hostile = `</title></textarea></script><img src=x id=injected onerror="throw 1"><!-- &amp;`;
  const id = await assay.importRequest(chatRequest(hostile), hostile);
  await assay.addCandidate(id, hostile, `${hostile} more`, `${hostile} [link](javascript:alert(1))`);
  const injected = page.locator("#injected, a[href^='javascript']");

  await assay.open(`/experiments/${id}/candidates/new`);
  await expect(page).toHaveTitle(`${hostile} · Assay`);
  await expect(field(page, "System message")).toHaveValue(hostile);
  await expect(injected).toHaveCount(0);
  await link(page, "Changes").click();
  await expect(region(page, "Prompt diff").locator(".added")).toContainText(`${hostile} more`);
  await expect(injected).toHaveCount(0);
  await assay.open(`/experiments/${id}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(hostile);
  await expect(injected).toHaveCount(0);
});

test("experiments are searched, renamed and deleted, always after confirming", async ({ page, assay }) => {
  const other = await assay.importRequest(chatRequest("Be brief."), "Refunds at 100%");
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.addCandidate(id, "Kind", "Be kind.");
  await assay.call("create_scenario", { experiment: id, label: "Plain", checks: [{ type: "is-json" }] });
  await assay.open(`/experiments/${id}`);

  await button(page, "Rename").click();
  await field(page, "Title").fill("Deliveries");
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Deliveries");
  await button(page, "Delete candidate").click();
  await button(page, "Cancel").click();
  await confirm(page, "Delete scenario");
  await expect(field(page, "Scenario")).toHaveCount(0);
  await confirm(page, "Delete candidate");
  await expect(region(page, "Imported request")).toBeVisible();

  const sidebar = page.getByRole("complementary");
  await expect(sidebar).toHaveCount(0);
  await button(page, /list of experiments/).click();
  await sidebar.getByRole("searchbox").fill(other);
  await expect(sidebar.getByRole("listitem")).toHaveText([new RegExp(`${other}.*0 replays`)]);
  await link(sidebar, "Refunds at 100%").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Refunds at 100%");

  await link(page, "Experiments").click();
  await expect(page.getByRole("listitem")).toHaveCount(2);
  await page.getByRole("searchbox").fill("100%");
  await expect(page).toHaveURL(/search=100%25/);
  await expect(page.getByRole("listitem")).toHaveCount(1);
  await confirm(page, "Delete experiment “Refunds at 100%”");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  expect(await assay.open(`/experiments/${other}`)).toBe(404);
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
  expect(await assay.open("/no/such/page")).toBe(404);
});

test("a long list of experiments is paged", async ({ page, assay }) => {
  for (let n = 0; n < 51; n++) await assay.importRequest(chatRequest("Be brief."), `Case ${n}`);
  await assay.open("/");
  await expect(page.getByRole("listitem")).toHaveCount(50);
  await button(page, "Older").click();
  await expect(page.getByRole("listitem")).toHaveText([/Case 0/]);
  await button(page, "Newest").click();
  await expect(page.getByRole("listitem")).toHaveCount(50);
});
