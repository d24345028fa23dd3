import { hydrated } from "../support/assay";
import { button, expect, field, link, region, test } from "../support/test";

test("the demo starts untested and replays on the simulator, labelled as such", async ({
  page,
  processes,
}) => {
  await page.goto(await processes.demo());
  await hydrated(page);
  await link(page, /^Demo/).click();
  await expect(page.getByText("Synthetic", { exact: true })).toBeVisible();
  await expect(region(page, "Results")).toContainText("Untested");
  await expect(region(page, "Prompt diff")).toContainText("General");

  await button(page, "Replay").click();
  await expect(region(page, "Plan")).toContainText("Simulated");
  await expect(field(page, "Provider")).toHaveCount(0);
  await button(page, "Start").click();
  await expect(region(page, "Progress")).toContainText("Completed");

  const results = region(page, "Results");
  await expect(results).toContainText("Simulated");
  const warranty = results.getByRole("row", { name: /warranty/ }).getByRole("cell");
  await expect(warranty).toHaveText([/1 failed/, /1 failed/, /1 passed/]);
  await expect(region(page, "Response diff").locator(".added")).toContainText("does not list a warranty");
  await warranty.nth(1).click();
  await expect(region(page, "Prompt diff")).toContainText("Over-specific");
  await expect(region(page, "Response diff")).toContainText(/No differences.*Simulated.*five-year/);
});

test("the empty home page loads the demo", async ({ page, assay }) => {
  await assay.open("/");
  await button(page, "Load the demo").click();
  await expect(region(page, "Prompt diff")).toBeVisible();
});
