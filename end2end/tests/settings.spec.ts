import { button, confirm, errorOf, expect, field, link, test } from "../support/test";

test("a provider is added, tested, priced and deleted", async ({ page, assay, processes }) => {
  const baseUrl = await processes.simulate([]);
  const key = ["pasted", "key", "for", "tests"].join("-");
  await assay.open("/settings/providers");
  await field(page, "Preset").selectOption("Anthropic");
  await expect(field(page, "Protocol")).toHaveValue("messages");
  await field(page, "Preset").selectOption("Any base URL");
  await expect(field(page, "Base URL")).toHaveValue("");

  await field(page, "Name").fill("sim");
  await field(page, "Base URL").fill("not an address");
  await button(page, "Add provider").click();
  await expect(errorOf(field(page, "Base URL"))).toBeVisible();
  await field(page, "Base URL").fill(baseUrl);
  await field(page, "Authentication").selectOption("Environment variable");
  await field(page, "Variable name").fill("UNSET_TEST_KEY");
  await button(page, "Add provider").click();
  await expect(page.getByText(/could not list its models.*UNSET_TEST_KEY/)).toBeVisible();

  await link(page, "sim").click();
  await expect(button(page, "Test connection")).toBeVisible();
  await field(page, "Authentication").selectOption("Paste a key");
  await field(page, "Key").fill(key);
  await button(page, "Save").click();
  await expect(page.getByText("Saved in the workspace")).toBeVisible();
  await expect(field(page, "Key")).toHaveValue("");
  await button(page, "Test connection").click();
  await expect(page.getByText(/Connected in/)).toBeVisible();
  await button(page, "Discover models").click();
  await expect(page.getByRole("table", { name: "Models" })).toBeVisible();

  await button(page, "Add a model").click();
  await field(page, "Model name").fill("own-model");
  await button(page.getByRole("dialog"), "Save").click();
  await page.getByRole("searchbox").fill("OWN-");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveText([/own-model\s*unknown/]);
  await button(page, "Edit own-model").click();
  await field(page, "Input price").fill("0.15");
  await button(page.getByRole("dialog"), "Save").click();
  await expect(errorOf(field(page, "Output price"))).toBeVisible();
  await field(page, "Output price").fill("0.6");
  await button(page.getByRole("dialog"), "Save").click();
  await expect(rows).toHaveText([/\$0\.15\s*\$0\.6.*Edited/]);
  await button(page, "Add a model").click();
  await field(page, "Model name").fill("own-model");
  await button(page.getByRole("dialog"), "Save").click();
  await expect(errorOf(field(page, "Model name"))).toContainText("exists already");
  await button(page, "Cancel").click();
  await confirm(page, "Forget own-model", "Forget");
  await expect(rows).toHaveCount(0);

  await assay.open("/settings/providers/sim");
  expect(await page.content()).not.toContain(key);
  await confirm(page, "Delete provider “sim”");
  await expect(page).toHaveURL(/providers$/);
  expect(await assay.open("/settings/providers/sim")).toBe(404);
});

test("an API key is shown once, and works until it is revoked", async ({ page, context, assay, request }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await assay.open("/settings/users");
  await button(page, "Create a key").click();
  await field(page, "Name").fill("nightly");
  await field(page, "Role").selectOption("Member");
  await button(page, "Create key").click();
  await button(page, "Copy").click();
  await expect(button(page, "Copied")).toBeVisible();
  const key = await page.evaluate(() => navigator.clipboard.readText());
  await button(page, "Done").click();
  await expect(page.getByText(key)).toHaveCount(0);

  const options = { data: {}, headers: { authorization: `Bearer ${key}` } };
  const status = async () => (await request.post(`${assay.origin}/api/list_experiments`, options)).status();
  expect(await status()).toBe(200);
  await confirm(page, "Revoke key “nightly”", "Revoke");
  await expect.poll(status).toBe(401);
});

test("a user is added, promoted and deleted", async ({ page, assay }) => {
  await assay.open("/settings/users");
  await button(page, "Add a user").click();
  await field(page, "Name").fill("reviewer");
  await field(page, "Password").fill("short");
  await button(page, "Add user").click();
  await expect(errorOf(field(page, "Password"))).toContainText("10");
  await field(page, "Password").fill("a long enough password");
  await button(page, "Add user").click();
  const row = page.getByRole("row", { name: /reviewer/ });
  await expect(row).toContainText("Member");
  await button(page, "Edit reviewer").click();
  await field(page, "Role").selectOption("Administrator");
  await button(page, "Save").click();
  await expect(row.getByRole("cell").nth(1)).toHaveText("Administrator");
  await confirm(page, "Delete user “reviewer”");
  await expect(row).toHaveCount(0);
});
