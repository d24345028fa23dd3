import { readFileSync } from "node:fs";
import { chatRequest } from "../support/assay";
import { button, errorOf, expect, field, link, region, test } from "../support/test";

test("an experiment is exported with a warning, and comes back as a new one", async ({ assay, page }) => {
  const key = `sk-${"a1B2c3D4e5F6g7H8".repeat(3)}`;
  await assay.addSimulator([{ contains: ["Be kind."], text: `Use the key ${key}` }]);
  const experiment = await assay.importRequest(chatRequest("Be brief."));
  await assay.addCandidate(experiment, "Kind", "Be kind.");
  await assay.replay(experiment);

  await assay.open(`/experiments/${experiment}`);
  await link(page, "Export").click();
  await expect(page.getByText("There may be a secret in runs' responses")).toBeVisible();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    link(page, "Download it anyway").click(),
  ]);
  const bundle = readFileSync(await download.path());

  await assay.open("/import");
  await link(page, "Import a bundle").click();
  const choose = async (buffer: Buffer) => {
    await field(page, "Bundle").setInputFiles({ name: "bundle.json", mimeType: "application/json", buffer });
    await button(page, "Import").click();
  };
  await choose(bundle.subarray(0, 500));
  await expect(errorOf(field(page, "Bundle"))).toContainText("damaged or cut short");
  await choose(bundle);
  await expect(page.getByText("From a bundle that admin exported")).toBeVisible();
  expect(page.url()).not.toContain(experiment);
  await expect(region(page, "Response diff")).toContainText("Use the key");
});
