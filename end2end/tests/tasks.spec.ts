import type { Page } from "@playwright/test";
import {
  addOracle,
  chooseFile,
  download,
  expectNoSidewaysScroll,
  group,
  importTable,
  members,
  ORACLE,
  openPipeline,
  rows,
  run,
  SHOPS,
  upload,
} from "../support/tasks";
import { button, confirm, errorOf, expect, field, link, region, test } from "../support/test";

const PROMPT = "Group the rows that are one shop.";
const items = (page: Page, name: string) =>
  page.getByRole("list", { name, exact: true }).getByRole("listitem");
const semantic = (id: string, kind: string, prompt = PROMPT) => ({ id, kind, model: ORACLE, prompt });

test("a pipeline is built from an upload, and the editor shows each error at its field", async ({
  page,
  assay,
}) => {
  await addOracle(assay);
  await assay.open("/tasks");
  await link(page, "New pipeline").click();
  await upload(page, SHOPS);
  await button(page, "Continue").click();

  const cluster = region(page, "cluster");
  await field(page, "Name").fill("Shops");
  await field(cluster, "Model").fill(ORACLE);
  await button(page, "Create pipeline").click();
  await expect(errorOf(field(cluster, "Prompt"))).toBeVisible();
  await field(cluster, "Prompt").fill(PROMPT);

  await cluster.getByText("Gate", { exact: true }).click();
  await group(cluster, "Start from").getByRole("button").first().click();
  await expect(field(cluster, "Gate code")).toHaveValue(/def /);
  await button(cluster, "Same value in a column").click();
  await expect(field(cluster, "Default")).toHaveValue("name");
  await field(cluster, "Gate code").fill("# Every pair passes.\nimport re\n");
  await button(page, "Create pipeline").click();
  await expect(errorOf(field(cluster, "Gate code"))).toContainText(/^Line 2: .*import/);
  await field(cluster, "Gate code").fill("");

  await field(page, "Next task").selectOption("Clean text");
  await button(page, "Add task").click();
  await field(group(cluster, "Reads"), "clean").check();
  await expect(page.getByRole("alert")).toContainText(/cycle|circle|itself/i);
  await field(group(region(page, "clean"), "Reads"), "cluster").uncheck();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await button(page, "Rename clean").click();
  await field(page, "ID").fill("tidy");
  await button(page, "Rename").click();
  await expect(field(group(cluster, "Reads"), "tidy")).toBeChecked();
  await page.setViewportSize({ width: 390, height: 800 });
  await expectNoSidewaysScroll(page);

  await button(page, "Edit as TOML").click();
  const toml = await field(page, "TOML").inputValue();
  expect(toml).not.toContain("parameters");
  await field(page, "TOML").fill("name = ");
  await button(page, "Apply").click();
  await expect(errorOf(field(page, "TOML"))).toBeVisible();
  page.once("dialog", (question) => question.dismiss());
  await field(page, "TOML").press("Escape");
  await expect(field(page, "TOML")).toHaveValue("name = ");
  await field(page, "TOML").fill(toml.replace("Shops", "Our shops"));
  await button(page, "Apply").click();
  await expect(field(page, "Name")).toHaveValue("Our shops");
  await button(page, "Create pipeline").click();

  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Our shops");
  await expect(page.getByRole("region")).toHaveText([/^tidy.*The table/, /^cluster.*Reads\s*tidy/]);
  await run(page);
  await expect(members(page, 0)).toHaveCount(3);
});

test("a run on a sample and in full shows its clusters, and why", async ({ page, assay }) => {
  await addOracle(assay);
  await openPipeline(assay, SHOPS, [semantic("cluster", "sem_cluster")]);
  await run(page, 4);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Sample of 4 rows, seed 1");
  await expect(rows(page, "Steps")).toHaveText([/Completed.*4 rows in/]);
  await link(page, "Trial, version 1").click();
  await run(page);
  await expect(region(page, "Progress")).toContainText("Simulated");
  await expect(members(page, 0)).toHaveText([/s1/, /s3/, /s6/]);

  await field(page, "Search the rows").fill("heron");
  await expect(page).toHaveURL(/search=heron/);
  await assay.open(page.url());
  await expect(members(page, 0)).toHaveText([/s2/, /s5/]);
  await link(members(page, 0), "Why?").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/Rows s2 and s5.*Blue Heron.*Merged.*The model judged them the same/);
  await button(dialog, "Close").click();
  await button(page, "Compare two rows").click();
  await field(page, "First key").fill("s1");
  await field(page, "Second key").fill("s77");
  await button(page, "Explain").click();
  await expect(errorOf(field(page, "Second key"))).toContainText("s77");
  await field(page, "Second key").fill("s7");
  await button(page, "Explain").click();
  await expect(page.getByRole("dialog", { name: "Rows s1 and s7" })).toContainText("Left apart");
  await button(dialog, "Close").click();

  await page.getByText("Export", { exact: true }).click();
  const lines = await download(page, link(group(page, "Original rows with the results"), "JSON Lines"));
  expect(
    lines
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ).toEqual(["s1", "s2", "s3", "s4", "s5", "s6", "s7"]);

  await link(members(page, 0).first(), "Judgments").click();
  await expect(field(page, "Only the row with this key")).toHaveValue("s2");
  const judgments = page.getByRole("article", { name: "Judgment" });
  await expect(judgments.first()).toContainText(/prompt revision 1 · cost: \$.*The same: .*confidence \d+%/);
  await expect(judgments.first().locator(".finding").first()).toContainText(/^This row\s*The same: .*s2/);
  await link(page, "Incomplete only").click();
  await expect(page.getByText("No judgments")).toBeVisible();
  await link(page, "All").click();
  await button(judgments.first(), "Open as experiment").click();
  await expect(page).toHaveURL(/\/experiments\//);
});

test("an edit outdates a result, and a declared version is frozen", async ({ page, assay }) => {
  await addOracle(assay);
  const id = await openPipeline(assay, SHOPS, [semantic("cluster", "sem_cluster")]);
  await run(page);
  await assay.open(`/tasks/pipelines/${id}/edit`);
  await field(page, "Prompt").fill("Group the branches of one chain.");
  await button(page, "Save draft").click();
  const cluster = region(page, "cluster");
  await expect(cluster).toContainText(/Outdated.*Prompt, revision 2/);
  await cluster.getByText(/^Revision 1, of/).click();
  await expect(cluster.getByText(PROMPT)).toBeVisible();

  await confirm(page, "Declare", "Declare");
  await expect(page.getByText("Version 1, declared")).toBeVisible();
  await expect(link(page, "Edit")).toHaveCount(0);
  await button(page, "New version").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Edit version 2");
  await button(page, "Save draft").click();
  await expect(page.getByText("Version 2, draft")).toBeVisible();

  await link(page, "Version 1").click();
  await link(page, "Full run").click();
  await expect(region(page, "Progress")).toBeVisible();
  await confirm(page, "Delete");
  await expect(page.getByText("This version has not run yet")).toBeVisible();
  await confirm(page, /^Delete pipeline/);
  await expect(page.getByText("No pipelines yet")).toBeVisible();
});

test("the Planner's draft is stored only once it is accepted, and then runs", async ({ page, assay }) => {
  await addOracle(assay);
  await assay.open(`/tasks/new?table=${await importTable(assay, SHOPS)}`);
  await link(page, "Planner").click();
  await expect(page.getByText("This is a paid call")).toBeVisible();
  await field(page, "Goal").fill("Merge the rows that are one shop.");
  await assay.open(page.url());
  await expect(field(page, "Goal")).toHaveValue("Merge the rows that are one shop.");
  await field(page, "Model").fill(ORACLE);
  await button(page, "Propose a pipeline").click();
  await expect(region(page, "The Planner's proposal")).toContainText(/Simulated.*clean.*contract.*cluster/);
  await expect(items(page, "Groups")).toHaveText([/cluster, prepared by clean, contract/]);
  expect(await assay.call<object[]>("list_pipelines")).toEqual([]);
  const planner = page.url();
  await assay.open(planner);
  await expect(region(page, "The Planner's proposal")).toBeVisible();

  await button(page, "Remove contract").click();
  await expect(items(page, "Groups")).toHaveText([/prepared by clean$/]);
  await expect(field(group(region(page, "cluster"), "Reads"), "clean")).toBeChecked();
  await button(page, "Create pipeline").click();
  await run(page);
  await expect(rows(page, "Steps")).toHaveText([/^clean.*Completed/, /^cluster.*Completed/]);
  await expect(members(page, 0)).toHaveCount(3);
  await assay.open(planner);
  await expect(field(page, "Goal")).toHaveValue("");
});

test("a pipeline from a file shows a tree and a ranking", async ({ page, assay }) => {
  await addOracle(assay);
  const table = await importTable(assay, "id,term\nt1,red wine\nt2,wine\nt3,dry red wine\nt4,bread\n");
  const task = (id: string, kind: string) =>
    `[[tasks]]\nid = "${id}"\nkind = "${kind}"\nmodel = "${ORACLE}"\nprompt = "Judge the terms."\n`;
  await assay.open(`/tasks/new?table=${table}&from=file`);
  const toml = `name = "Terms"\n${task("tree", "sem_hierarchy")}${task("order", "sem_sort")}`;
  await chooseFile(page, "Pipeline file", "terms.toml", toml);
  await button(page, "Continue").click();
  await button(page, "Create pipeline").click();
  await run(page);

  await link(page, "order").click();
  await expect(items(page, "Ranking")).toHaveText([/^1dry red wine/, /^2red wine/, /^3bread/, /^4wine/]);
  await link(page, "tree").click();
  const term = (text: string) =>
    items(page, "Tree").filter({ has: page.locator(`strong:text-is("${text}")`) });
  await expect(term("wine")).toHaveAttribute("aria-level", "1");
  await expect(term("red wine")).toHaveAttribute("aria-level", "2");
  await expect(term("dry red wine")).toHaveAttribute("aria-level", "3");
  await expect(term("dry red wine")).not.toContainText(/parent|under/);
  await field(page, "Search the rows").fill("dry");
  await expect(items(page, "Tree")).toHaveText([/under t1/]);
});

test("a step that leaves no rows reads depleted, and says what to do", async ({ page, assay }) => {
  await addOracle(assay);
  await openPipeline(assay, "id,reply\nr1,no\nr2,never\nr3,later\n", [
    semantic("agreed", "sem_filter", "Keep the replies that agree."),
  ]);
  await run(page, 2);
  await expect(rows(page, "Steps")).toHaveText([/Depleted.*2 rows in, 0 out/]);
  await expect(region(page, "Step")).toContainText(/Nothing is redrawn.*another seed/);
});
