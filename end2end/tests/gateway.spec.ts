import { button, confirm, errorOf, expect, field, link, test } from "../support/test";

const answeredBy = async (response: Promise<Response>) => (await response).headers.get("x-assay-model");

test("a key's controls are set in a form, and hold at once", async ({ page, assay }) => {
  await assay.addSimulator([]);
  await assay.open("/settings/users");
  await button(page, "Create a key").click();
  await field(page, "Name").fill("shop");
  await field(page, "Daily budget").fill("5");
  await field(page, "Allowed models").fill("sim:shop-*\nauto:*");
  await field(page, "Expires").fill("01/02/2099");
  await button(page, "Create key").click();
  await expect(errorOf(field(page, "Expires"))).toContainText("year first");
  await field(page, "Expires").fill("2099-02-01");
  await button(page, "Create key").click();
  const key = await page.getByLabel("The new key").innerText();
  await expect(button(page, "Copy")).toBeFocused();
  await button(page, "Done").click();
  expect((await assay.ask(key, "sim:shop-model")).status).toBe(200);
  expect((await assay.ask(key, "sim:other")).status).toBe(403);

  await button(page, "Edit key “shop”").click();
  await field(page, "Daily budget").fill("0");
  await button(page, "Save").click();
  const row = page.getByRole("row", { name: /shop/ });
  await expect(row).toContainText(/Frozen.*2 allowed models.*Until 2099-02-01.*\$0\.0001\d* of \$0\.00/);
  expect((await assay.ask(key, "sim:shop-model")).status).toBe(429);
});

test("routes and aliases are edited without a restart", async ({ page, assay }) => {
  await assay.addSimulator([
    { model: "busy", status: 429, retry_after: 300 },
    { model: "terse", text: "" },
  ]);
  const key = await assay.createKey("shop");
  await assay.open("/gateway/routes");
  await button(page, "Add a route").click();
  await field(page, "Name").fill("main");
  await field(page, "Model").first().fill("absent:model");
  await field(page, "Model").last().fill("sim:busy");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("The provider absent does not exist");
  await field(page, "Model").first().fill("sim:shop-model");
  await button(page, "Move this model up").last().click();
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /auto:main/ })).toContainText("sim:busy → sim:shop-model");

  await button(page, "Add a route").click();
  await field(page, "Kind").selectOption("alias");
  await field(page, "Name").fill("gpt-4o");
  await field(page, "Stands for").fill("auto:main");
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /gpt-4o/ })).toContainText("Alias");
  expect(await answeredBy(assay.ask(key, "gpt-4o"))).toBe("sim:shop-model");

  await button(page, "Add a route").click();
  await field(page, "Kind").selectOption("cascade");
  await field(page, "Name").fill("cheap");
  await field(page, "Model").first().fill("sim:terse");
  await field(page, "Model").last().fill("sim:shop-model");
  await page.getByLabel(/^Judge: /).check();
  await button(page, "Save").click();
  await expect(errorOf(field(page, "Judge"))).toContainText("needs a model");
  await page.getByLabel(/^Judge: /).uncheck();
  await button(page, "Save").click();
  await expect(page.getByText(/Routes pass over sim:busy until/)).toBeVisible();
  expect(await answeredBy(assay.ask(key, "cascade:cheap"))).toBe("sim:shop-model");
  await button(page, "Edit cascade:cheap").click();
  await page.getByLabel(/^Complete: /).uncheck();
  await button(page, "Save").click();
  await expect(page.getByText("Checks: json, tools, no_refusal")).toBeVisible();
  expect(await answeredBy(assay.ask(key, "cascade:cheap"))).toBe("sim:terse");

  await confirm(page, "Delete route “gpt-4o”");
  expect((await assay.ask(key, "gpt-4o")).status).toBe(404);
});

test("a score changes which model answers, and an earlier version can be restored", async ({
  page,
  assay,
}) => {
  await assay.addSimulator([]);
  const key = await assay.createKey("shop");
  const writer = () => answeredBy(assay.ask(key, "auto:intelligence", "Write a poem"));
  await assay.open("/gateway/policy");
  for (const [model, score] of [
    ["sim:plain", "60"],
    ["sim:poet", "90"],
  ] as const) {
    await button(page, "Add a model").click();
    await field(page, "Model").fill(model);
    await field(page, "Writing").fill("900");
    await button(page, "Save").click();
    await expect(errorOf(field(page, "Writing"))).toContainText("0 to 100");
    await field(page, "Writing").fill(score);
    await button(page, "Save").click();
    await expect(button(page, `Edit ${model}`)).toBeVisible();
  }
  expect(await writer()).toBe("sim:poet");
  await button(page, "Edit the rules").click();
  await field(page, "Order").selectOption("balanced");
  await button(page, "Save").click();
  await expect(page.getByText(/^Version 3/)).toBeVisible();
  expect(await writer()).toBe("sim:plain");
  await page.getByText(/^Version 2/).click();
  await button(page, "Restore version 2").click();
  await expect(page.getByText(/^Version 4/)).toBeVisible();
  expect(await writer()).toBe("sim:poet");
  await confirm(page, "Remove sim:poet", "Remove");
  expect(await writer()).toBe("sim:plain");
});

test("traffic is charted and filtered, and a kept request opens as an experiment", async ({
  page,
  assay,
}) => {
  await assay.addSimulator([{ model: "busy", status: 429 }]);
  await assay.call("save_route", { name: "auto:main", plan: { auto: ["sim:busy", "sim:shop-model"] } });
  const [shop, other] = [
    await assay.createKey("shop", { keep_text_days: 7 }),
    await assay.createKey("<b>other"),
  ];
  await assay.open("/gateway/traffic");
  await expect(page.getByText("No traffic in this period")).toBeVisible();
  await assay.ask(other, "absent");
  await expect(page.getByRole("figure")).toHaveCount(6);
  await assay.ask(shop, "auto:main", "Is <i>this</i> text?", true);
  await button(page, "Refresh").click();
  await expect(page.getByRole("figure", { name: "Errors" })).toContainText("1 (50.0%)");

  const rows = page.getByRole("table", { name: "Requests" }).locator("tbody tr");
  await link(page, "Errors").click();
  await expect(rows).toHaveText([/<b>other.*absent.*Error 404/]);
  await link(page, "All").click();
  await field(page, "Split by").selectOption("Key");
  await link(page.getByRole("table", { name: "Breakdown" }), "shop").click();
  await expect(rows).toHaveText([/auto:main.*sim:shop-model.*Answered.*2 calls/]);
  await rows.getByRole("link").click();
  await page.reload();
  const attempts = page.getByRole("list", { name: "Attempts" }).getByRole("listitem");
  await expect(attempts).toHaveText([/sim:busy.*Refused.*Rate limited/, /sim:shop-model.*Completed/]);
  await button(page, "Show the text").click();
  await expect(page.getByText("Is <i>this</i> text?")).toHaveCount(2);

  await button(page, "Open as an experiment").click();
  await button(page, "Open experiment").click();
  await expect(page.getByText("Administrators only")).toBeVisible();
  await page.goBack();
  await button(page, "Delete the text").click();
  await button(page, "Delete").click();
  await expect(page.getByText("Its text is not kept")).toBeVisible();
});

test("a route's rows outlive a change of kind, and keep the focus", async ({ page, assay }) => {
  await assay.addSimulator([]);
  await assay.open("/gateway/routes");
  await button(page, "Add a route").click();
  const models = field(page, "Model");
  await button(page, "Add a model").click();
  await expect(models.nth(2)).toBeFocused();
  await models.nth(2).fill("sim:strong");
  await field(page, "Kind").selectOption("cascade");
  await expect(field(page, "Output limit")).toHaveCount(3);
  await field(page, "Name").fill("cheap");
  await models.first().fill("sim:shop-model");
  await field(page, "Output limit").first().fill("1,000");
  await button(page, "Move this model up").last().click();
  await expect(page.locator(".model-rows li").nth(1).getByLabel("Move this model up")).toBeFocused();
  await button(page, "Remove this model").last().click();
  await expect(models.nth(1)).toBeFocused();
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /cascade:cheap/ })).toContainText("sim:shop-model → sim:strong");
});

test("a route that changed elsewhere reopens as it now is", async ({ page, assay }) => {
  await assay.addSimulator([]);
  await assay.call("save_route", { name: "auto:main", plan: { auto: ["sim:first", "sim:shop-model"] } });
  await assay.open("/gateway/routes");
  await button(page, "Edit auto:main").click();
  const plan = { auto: ["sim:second", "sim:shop-model"] };
  await assay.call("save_route", { name: "auto:main", revision: 1, plan });
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toContainText("has changed since you loaded it");
  await button(page, "Cancel").click();
  await expect(page.getByRole("row", { name: /auto:main/ })).toContainText("sim:second");
  await button(page, "Edit auto:main").click();
  await expect(field(page, "Model").first()).toHaveValue("sim:second");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a filter starts from the newest request, and Back undoes it", async ({ page, assay }) => {
  await assay.addSimulator([]);
  const [shop, other] = [await assay.createKey("shop"), await assay.createKey("other")];
  for (let sent = 0; sent < 51; sent++) await assay.ask(shop, "sim:shop-model");
  await assay.ask(other, "absent");
  const rows = page.getByRole("table", { name: "Requests" }).locator("tbody tr");
  await expect(async () => {
    await assay.open("/gateway/traffic");
    await expect(rows.first()).toContainText("Error 404", { timeout: 1000 });
  }).toPass();

  await button(page, "Older").click();
  await expect(rows).toHaveCount(2);
  await expect(rows.first()).toBeInViewport();
  await field(page, "Key").selectOption({ label: "other" });
  await expect(rows).toHaveText([/other.*Error 404/]);
  await page.goBack();
  await expect(rows).toHaveCount(2);
  await expect(field(page, "Key")).toHaveValue("");
  await link(page, "Errors").click();
  await expect(rows).toHaveText([/other.*Error 404/]);
  await field(page, "Key").selectOption({ label: "shop" });
  await expect(page.getByRole("heading", { name: "No errors" })).toBeVisible();
});

test("a long name leaves a table's figures in view, on a desk and on a phone", async ({ page, assay }) => {
  const model = `sim:${"m".repeat(180)}`;
  await assay.addSimulator([]);
  await assay.call("save_policy", { version: 0, policy: { models: [{ model }] } });
  await assay.ask(await assay.createKey("k".repeat(64)), model);
  const expectToFit = async (path: string, name: string) => {
    const table = page.getByRole("table", { name, exact: true });
    await expect(async () => {
      await assay.open(path);
      await expect(table).toContainText(/m{180}|k{64}/, { timeout: 1000 });
    }).toPass();
    const overflow = await table.locator("..").evaluate((frame) => frame.scrollWidth - frame.clientWidth);
    expect(overflow, name).toBe(0);
    return table;
  };
  await page.setViewportSize({ width: 1440, height: 900 });
  await expectToFit("/gateway/policy", "Task scores");
  for (const width of [1440, 390]) {
    await page.setViewportSize({ width, height: 900 });
    for (const [path, name] of [
      ["/gateway/traffic", "Breakdown"],
      ["/gateway/traffic", "Requests"],
      ["/settings/users", "API keys"],
    ] as const) {
      const table = await expectToFit(path, name);
      await expect(table.locator("thead")).toBeVisible({ visible: width > 390 });
    }
  }
});

test("traffic that fails to refresh can be retried", async ({ page, assay }) => {
  await assay.addSimulator([]);
  await assay.ask(await assay.createKey("shop"), "sim:shop-model");
  await assay.open("/gateway/traffic");
  await expect(page.getByRole("figure")).toHaveCount(6);
  await page.route("**/api/*", (route) => route.fulfill({ status: 502, body: "Bad gateway" }));
  await button(page, "Refresh").click();
  await expect(button(page, "Retry")).toBeVisible();
  await page.unroute("**/api/*");
  await button(page, "Retry").click();
  await expect(page.getByRole("figure")).toHaveCount(6);
  await expect(page.getByRole("table", { name: "Requests" })).toContainText("Answered");
});
