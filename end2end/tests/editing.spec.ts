import { chatRequest } from "../support/assay";
import { button, errorOf, expect, field, link, region, test } from "../support/test";

interface Experiment {
  candidates: { patch: { path: string }[] }[];
  scenarios: { checks: object[] }[];
}

test("a failing patch, a bad setting and a credential are refused with their cause", async ({
  page,
  assay,
}) => {
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.open(`/experiments/${id}/candidates/new`);
  await field(page, "Label").fill("Broken");

  await field(page, "System message").fill(`Use ${["sk", "ant", "api03", "aB3xK9mQ2z".repeat(9)].join("-")}`);
  await button(page, "Save candidate").click();
  await expect(page.locator("form").getByRole("alert")).toContainText(/credential|key/i);
  await field(page, "System message").fill("Be brief.");

  await page.locator("summary", { hasText: "Settings" }).click();
  await field(page, "Temperature").fill("warm");
  await button(page, "Save candidate").click();
  await expect(errorOf(field(page, "Temperature"))).toContainText("a number");

  await link(page, "JSON patch").click();
  await field(page, "JSON patch").fill('[{"op": "remove", "path": "/nowhere"}]');
  await expect(region(page, "Preview").getByRole("alert")).toContainText("/nowhere");
  await button(page, "Save candidate").click();
  await expect(errorOf(field(page, "JSON patch"))).toContainText(/remove.*\/nowhere/);

  await field(page, "JSON patch").fill('[{"op": "add", "path": "/temperature", "value": 0.10}]');
  await button(page, "Save candidate").click();
  await expect(region(page, "Prompt diff").locator(".added").last()).toContainText('"temperature": 0.10');
});

test("a copy of a candidate keeps its change, and untouched texts stay untouched", async ({
  page,
  assay,
}) => {
  const id = await assay.importRequest(chatRequest("Be brief.", "\nFirst line\r\nSecond line"));
  const first = await assay.addCandidate(id, "Kind", "Be brief and kind.");
  await assay.open(`/experiments/${id}/candidates/new?from=${first}`);
  await expect(field(page, "System message")).toHaveValue("Be brief and kind.");
  await field(page, "Start from").selectOption("The original");
  await expect(field(page, "System message")).toHaveValue("Be brief.");
  await field(page, "Start from").selectOption("Kind");
  await expect(field(page, "System message")).toHaveValue("Be brief and kind.");
  await field(page, "System message").fill("Be brief and kind. Sign off.");
  await field(page, "Label").fill("Signed");
  await button(page, "Save candidate").click();
  await expect(region(page, "Prompt diff").locator(".added")).toContainText("Be brief and kind. Sign off.");

  const { candidates } = await assay.call<Experiment>("get_experiment", { id });
  expect(new Set(candidates[1]?.patch.map(({ path }) => path))).toEqual(new Set(["/messages/0/content"]));
});

test("every kind of check can be written in the form", async ({ page, assay }) => {
  const lists = ["contains-all", "contains-any", "icontains-all", "icontains-any"];
  const cases: [Record<string, string>, { type: string; [detail: string]: unknown }][] = [
    [{ "Whole reply": "yes" }, { type: "equals", value: "yes" }],
    ...["contains", "icontains", "starts-with"].map((type): (typeof cases)[0] => [
      { Text: "a " },
      { type, value: "a " },
    ]),
    ...lists.map((type): (typeof cases)[0] => [{ Texts: "a\nb\n" }, { type, value: ["a", "b"] }]),
    [{ Pattern: "^a+" }, { type: "regex", value: "^a+" }],
    [{ "JSON Schema": '{"type": "array"}' }, { type: "is-json", value: { type: "array" } }],
    [
      { Pointer: "/a", "Value as JSON": "null" },
      { type: "json-pointer", pointer: "/a", value: null },
    ],
    [
      { "Tool name": "find", "Arguments as JSON": '{"id": 1}' },
      { type: "tool-called", value: "find", arguments: { id: 1 } },
    ],
    [{}, { type: "finish-reason", value: "stop" }],
    [{ Milliseconds: "900" }, { type: "latency", threshold: 900 }],
    [{ Dollars: "0.002" }, { type: "cost", threshold: 0.002 }],
    [{ Rubric: "Is polite" }, { type: "llm-rubric", value: "Is polite" }],
  ];
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.open(`/experiments/${id}/scenarios/new`);
  await field(page, "Label").fill("Everything");
  for (const [index, [inputs, check]] of cases.entries()) {
    await button(page, "Add a check").click();
    const group = page.getByRole("group", { name: "Check" }).nth(index);
    await field(group, "The reply").selectOption(check.type);
    for (const [label, text] of Object.entries(inputs)) await field(group, label).fill(text);
  }

  await field(page, "Milliseconds").fill("soon");
  await button(page, "Save scenario").click();
  await expect(errorOf(field(page, "Milliseconds"))).toContainText("not a whole number");
  await field(page, "Milliseconds").fill("900");
  await button(page, "Save scenario").click();
  await expect(region(page, "Checks of “Everything”")).toContainText("Judged by a model");
  const { scenarios } = await assay.call<Experiment>("get_experiment", { id });
  expect(scenarios[0]?.checks).toEqual(cases.map(([, check]) => check));
});

test("a copy of a scenario has its texts and checks, and a refused check says why", async ({
  page,
  assay,
}) => {
  const id = await assay.importRequest(chatRequest("Be brief."));
  const patch = [{ op: "replace", path: "/messages/1/content", value: "Refund me." }];
  const checks = [
    { type: "regex", value: "^Yes", metric: "Agrees" },
    { type: "not-contains-any", value: 'no, "not now, sorry"' },
    { type: "json-pointer", pointer: "/a", value: "7" },
    { type: "cost", threshold: 0.002 },
  ];
  await assay.call("create_scenario", { experiment: id, label: "Refund", patch, checks });
  await assay.open(`/experiments/${id}`);
  await link(region(page, "Checks of “Refund”"), "Edit a copy").click();
  await expect(page.locator("textarea:visible").first()).toHaveValue("Refund me.");
  await expect(field(page, "Pattern")).toHaveValue("^Yes");
  await page.reload();
  await expect(field(page, "Value as JSON")).toHaveValue('"7"');
  await field(page, "Label").fill("Copy");
  await field(page, "Pattern").fill("(");
  await button(page, "Save scenario").click();
  await expect(page.getByRole("group", { name: "Check 1" }).getByRole("alert")).toContainText(
    /Check 1.*regular expression/,
  );
  await field(page, "Pattern").fill("^Sure");
  await button(page, "Save scenario").click();
  await expect(region(page, "Checks of “Copy”")).toBeVisible();
  const { scenarios } = await assay.call<Experiment>("get_experiment", { id });
  expect(scenarios[1]).toMatchObject({
    patch,
    checks: [{ ...checks[0], value: "^Sure" }, ...checks.slice(1)],
  });
});

test("unsaved edits are discarded only after a question", async ({ page, assay }) => {
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.addCandidate(id, "Kind", "Be kind.");
  await assay.open(`/experiments/${id}`);
  await link(page, "Edit prompt").click();
  await field(page, "System message").fill("Unsaved.");
  await link(page, "JSON patch").click();
  await link(page, "Text").click();
  const address = page.url();
  for (const leave of [
    () => link(page, "Changes").click(),
    () => field(page, "Start from").selectOption("Kind"),
    () => page.evaluate("history.go(-3)"),
    () => page.evaluate("location.reload()"),
  ]) {
    await Promise.all([page.waitForEvent("dialog").then((dialog) => dialog.dismiss()), leave()]);
    await expect(page).toHaveURL(address);
    await expect(field(page, "System message")).toHaveValue("Unsaved.");
    await expect(field(page, "Start from")).toHaveValue("");
  }
  page.once("dialog", (dialog) => dialog.accept());
  await link(page, "Changes").click();
  await expect(region(page, "Prompt diff")).toBeVisible();
  await link(page, "New scenario").click();
  await expect(button(page, "Add a check")).toBeVisible();
  await link(page, "Changes").click();
  await expect(region(page, "Prompt diff")).toBeVisible();
});
