import type { Page } from "@playwright/test";
import type { Assay } from "../support/assay";
import {
  addOracle,
  download,
  expectNoSidewaysScroll,
  importTable,
  members,
  ORACLE,
  rows,
  SHOPS,
  upload,
} from "../support/tasks";
import { button, confirm, errorOf, expect, field, link, region, test } from "../support/test";

const JARGON = /\b(pipeline|task|step|hand|operator|cluster|revision)s?\b|\d of \d done/i;

async function start(page: Page, assay: Assay): Promise<void> {
  await assay.open(`/tasks/duplicates?table=${await importTable(assay, SHOPS)}`);
  await field(page, "Model").fill(ORACLE);
  await button(page, "Find duplicates").click();
}

test("a member finds duplicates on a phone, from the upload to the download", async ({ page, assay }) => {
  await addOracle(assay);
  const member = { name: "member", password: "another long password" };
  await assay.call("create_user", { ...member, role: "member" });
  await assay.call("sign_in", member);
  await page.setViewportSize({ width: 390, height: 800 });

  await assay.open("/");
  await link(page, "Tasks").click();
  await expect(page.getByText("No pipelines yet")).toBeVisible();
  await link(page, "Find duplicates").click();
  await upload(page, SHOPS);
  await expect(rows(page, "Preview")).toHaveCount(7);
  await assay.open(page.url());
  await expect(field(page, "Key column")).toHaveValue("id");
  await expect(field(page, "id")).toHaveCount(0);
  await expect(field(page, "city")).toBeChecked();

  await field(page, "Model").fill("oracle");
  await expect(errorOf(field(page, "Model"))).toContainText("PROVIDER:MODEL");
  await expect(button(page, "Find duplicates")).toBeDisabled();
  await field(page, "Model").fill(ORACLE);
  await expect(region(page, "Price")).toContainText(/Calls\s*\d.*Estimated cost\s*\$.*Cap\s*\$5\.00/);
  expect(await page.getByRole("main").innerText()).not.toMatch(JARGON);
  await expectNoSidewaysScroll(page);
  await button(page, "Find duplicates").click();

  await expect(region(page, "Progress")).toContainText(/Completed.*Simulated/);
  await assay.open(page.url());
  await expect(region(page, "Outcome")).toContainText(/Groups of duplicates\s*2\s*Rows in them\s*5/);
  await expect(members(page, 0)).toHaveText([/s1/, /s3/, /s6/]);
  await expect(members(page, 1)).toHaveText([/s2/, /s5/]);
  await expect(page.getByRole("rowgroup", { name: "On their own" })).toContainText("Walrus <b>Tools</b>");
  expect(await page.getByRole("main").innerText()).not.toMatch(JARGON);
  await expectNoSidewaysScroll(page);

  await link(members(page, 1), "Why?").click();
  const dialog = page.getByRole("dialog");
  await expect(rows(dialog, "The two rows")).toHaveText([
    /name\s*Blue Heron Books\s*blue heron books!/,
    /city\s*Bergen\s*Bergen/,
  ]);
  const call = dialog.getByRole("article").first();
  await expect(call.getByText(/^The same: /).filter({ visible: true })).toHaveText([/s2, s5|s5, s2/]);
  await expect(button(call, "Open as experiment")).toBeHidden();
  await call.getByText("The rest of this call").click();
  await expect(button(call, "Open as experiment")).toBeVisible();
  expect(await dialog.innerText()).not.toMatch(JARGON);
  await button(dialog, "Close").click();

  const lines = (await download(page, link(page, "Download"))).trim().split(/\r?\n/);
  expect(lines).toHaveLength(8);
  expect(lines[0]).toBe("id,name,city,cluster,status");
  expect(lines[1]).toMatch(/^s1,"Acme, Inc\.",Oslo,.+,matched$/);
});

test("a search is found again in the list, and its settings outlive a reload", async ({ page, assay }) => {
  await addOracle(assay);
  await assay.open(`/tasks/duplicates?table=${await importTable(assay, SHOPS)}`);
  await field(page, "Key column").selectOption("Row numbers");
  await field(page, "city").uncheck();
  await field(page, "What makes two rows the same?").fill("They are one shop.");
  await field(page, "Model").fill(ORACLE);
  await field(page, "Cap in dollars").fill("2");
  await button(page, "Find duplicates").click();
  await expect(region(page, "Progress")).toContainText("Completed");

  await assay.open("/tasks");
  await expect(rows(page, "Pipelines")).toHaveText([/Duplicates in rows.*Completed/]);
  await link(page, /^Duplicates in rows/).click();
  await expect(link(page, "Download")).toBeVisible();

  const expectSettings = async () => {
    await expect(field(page, "What makes two rows the same?")).toHaveValue("They are one shop.");
    await expect(field(page, "Key column")).toHaveValue("");
    await expect(field(page, "name")).toBeChecked();
    await expect(field(page, "city")).not.toBeChecked();
    await expect(field(page, "Cap in dollars")).toHaveValue("2");
  };
  const outcome = page.url();
  await assay.open(outcome);
  await link(page, "Change the settings").click();
  await expect(page).toHaveURL(/like=/);
  await expectSettings();
  await assay.open(page.url());
  await expectSettings();

  await assay.open(outcome);
  await link(page, "Manage or delete").click();
  await confirm(page, /^Delete pipeline/);
  await expect(page.getByText("No pipelines yet")).toBeVisible();
});

test("a search that stopped at its cap resumes with a higher one", async ({ page, assay }) => {
  await addOracle(assay);
  const twins = Array.from({ length: 150 }, (_, shop) => `a${shop},Shop ${shop}\nb${shop},shop ${shop}!\n`);
  await assay.open(`/tasks/duplicates?table=${await importTable(assay, `id,name\n${twins.join("")}`)}`);
  await field(page, "Model").fill(ORACLE);
  // One call reserves about a cent, so this pays for the first few.
  await field(page, "Cap in dollars").fill("0.012");
  await button(page, "Find duplicates").click();
  await expect(region(page, "Progress")).toContainText("Stopped at its cap");
  await expect(page.getByText(/The check of \d+ rows is unfinished/)).toBeVisible();

  await button(page, "Resume").click();
  const dialog = page.getByRole("dialog");
  const cap = field(dialog, "New cap in dollars");
  await cap.fill("0.000001");
  await button(dialog, "Resume").click();
  await expect(errorOf(cap)).toBeVisible();
  await cap.fill("1");
  await button(dialog, "Resume").click();
  await expect(region(page, "Progress")).toContainText("Completed");
  await expect(region(page, "Outcome")).toContainText(/Unchecked rows\s*0/);
  await expect(members(page, 0).first()).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("rows that an invalid answer left unchecked are marked, and can be checked", async ({ page, assay }) => {
  await addOracle(assay, [{ model: "oracle", times: 3, text: "I would rather not." }]);
  await start(page, assay);
  await expect(page.getByText(/The check of \d+ rows is unfinished/)).toBeVisible();
  await expect(rows(page, "Groups").getByText("Unchecked").first()).toBeVisible();

  await button(page, "Check them").click();
  await expect(region(page, "Outcome")).toContainText(/Groups of duplicates\s*2.*Unchecked rows\s*0/);
  await expect(button(page, "Check them")).toHaveCount(0);
});

test("a search for duplicates survives a reload, and can be cancelled", async ({ page, assay }) => {
  await addOracle(assay, [{ model: "oracle", delay_ms: 60_000 }]);
  await start(page, assay);
  await expect(region(page, "Progress")).toContainText("Running");
  await assay.open(page.url());
  await expect(page.getByText(/calls? made of about \d/)).toBeVisible();
  await button(page, "Cancel").click();
  await expect(region(page, "Progress")).toContainText("Cancelled");
  await expect(region(page, "Progress")).toContainText("spent: at most $");
  await expect(page.getByText(/in flight.*may have been billed/)).toBeVisible();

  await button(page, "Resume").click();
  await expect(region(page, "Progress")).not.toContainText("Cancelled");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a ragged table is named, and a good one is previewed and deleted", async ({ page, assay }) => {
  await assay.open("/tasks/tables");
  await upload(page, "id,name\n1,Acme\n2,Heron,Bergen\n");
  await expect(page.getByRole("alert")).toContainText(/line 3/i);
  await upload(page, SHOPS);
  await expect(rows(page, "Preview")).toHaveCount(7);

  await link(page, "All tables").click();
  await button(page, "Add a connector").click();
  await field(page, "Name").fill("Missing");
  await field(page, "Path").fill("missing.csv");
  await button(page, "Connect").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("missing.csv");
  await button(page, "Cancel").click();

  await expect(rows(page, "Tables")).toHaveText([/shops.*CSV.*7 rows, 3 columns/]);
  await confirm(page, /^Delete table/);
  await expect(page.getByText("No tables yet")).toBeVisible();
});
