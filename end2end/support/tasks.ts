// Tables and pipelines for the tests of tasks. The simulator's `oracle` answers every operator.

import { readFileSync } from "node:fs";
import type { Locator, Page } from "@playwright/test";
import type { Assay } from "./assay";
import type { Rule } from "./processes";
import { button, expect, field, region } from "./test";

export const ORACLE = "sim:oracle";

/** Three spellings of one shop, two of another, and two shops on their own. */
export const SHOPS = `id,name,city
s1,"Acme, Inc.",Oslo
s2,Blue Heron Books,Bergen
s3,acme inc,Oslo
s4,Walrus <b>Tools</b>,Narvik
s5,blue heron books!,Bergen
s6,ACME Inc.,oslo
s7,Quiet Garden Cafe,Bodo
`;

export const rows = (scope: Page | Locator, name: string) =>
  scope.getByRole("table", { name, exact: true }).locator("tbody tr");

export const group = (scope: Page | Locator, name: string) => scope.getByRole("group", { name, exact: true });

/** The rows of each cluster, without its heading. */
export const members = (page: Page, index: number) =>
  page
    .getByRole("rowgroup", { name: /^(Group|Cluster) \d/ })
    .nth(index)
    .locator("tr:has(td)");

export async function addOracle(assay: Assay, rules: Rule[] = []): Promise<void> {
  await assay.addSimulator(rules);
  await assay.call("set_model", { id: ORACLE, revision: 0, prices: { input: 1, output: 2 } });
}

export async function chooseFile(page: Page, label: string, name: string, text: string): Promise<void> {
  await field(page, label).setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
}

export async function upload(page: Page, text: string, name = "shops.csv"): Promise<void> {
  await chooseFile(page, "Table file", name, text);
  await button(page, "Upload").click();
}

export async function importTable(assay: Assay, text: string): Promise<string> {
  return (await assay.call("import_table", { name: "rows.csv", text })).id;
}

/** Creates a pipeline on a new table whose key is `id`, and opens its page. */
export async function openPipeline(assay: Assay, text: string, tasks: object[]): Promise<string> {
  const spec = { name: "Trial", table: await importTable(assay, text), key: "id", tasks };
  const { id } = await assay.call("create_pipeline", { spec });
  await assay.open(`/tasks/pipelines/${id}`);
  return id;
}

/** Starts a run from a pipeline's page, and waits on the run's page for its end. */
export async function run(page: Page, sampleSize?: number): Promise<void> {
  await button(page, "Run").click();
  await field(page, "Run on").selectOption(sampleSize ? "A sample" : "The whole table");
  if (sampleSize) await field(page, "Sample size").fill(String(sampleSize));
  await expect(region(page, "Price")).toContainText("Estimated cost");
  await button(page, "Start").click();
  await expect(region(page, "Progress")).toContainText("Completed");
}

export async function download(page: Page, link: Locator): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), link.click()]);
  return readFileSync(await file.path(), "utf8");
}

export async function expectNoSidewaysScroll(page: Page): Promise<void> {
  const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
  expect(await page.evaluate(overflow)).toBe(0);
}
