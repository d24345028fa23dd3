import type { Page } from "@playwright/test";
import { ADMIN, chatRequest, hydrated } from "../support/assay";
import { button, errorOf, expect, field, link, test } from "../support/test";

async function signIn(page: Page, { name, password }: typeof ADMIN): Promise<void> {
  await field(page, "Name").fill(name);
  await field(page, "Password").fill(password);
  await button(page, "Sign in").click();
}

test("a member uses experiments and is kept out of settings", async ({ page, assay }) => {
  const member = { name: "member", password: "another long password" };
  await assay.call("create_user", { ...member, role: "member" });
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.call("sign_in", member);

  await assay.open(`/experiments/${id}`);
  await expect(link(page, "Settings")).toHaveCount(0);
  await button(page, "Replay").click();
  await expect(page.getByRole("dialog")).toContainText("Ask an administrator");
  for (const path of ["providers", "users"]) {
    expect(await assay.open(`/settings/${path}`)).toBe(403);
    await expect(page.getByRole("heading")).toHaveText(["Administrators only"]);
  }
});

test("an ended session leads to sign-in and back", async ({ page, assay }) => {
  await assay.open("/account");
  await field(page, "Current password").fill("not the password");
  await field(page, "New password").fill("a different password");
  await button(page, "Change password").click();
  await expect(errorOf(field(page, "Current password"))).toBeVisible();
  await field(page, "Current password").fill(ADMIN.password);
  await button(page, "Change password").click();
  await expect(page.getByText("Your password is changed")).toBeVisible();

  await assay.call("sign_out");
  await link(page, "Settings").click();
  await expect(page).toHaveURL(/\/sign-in\?next=%2Fsettings/);
  await signIn(page, ADMIN);
  await expect(page.getByRole("alert")).toBeVisible();
  await signIn(page, { ...ADMIN, password: "a different password" });
  await expect(page).toHaveURL(`${assay.origin}/settings/providers`);
  await button(page, "Sign out").click();
  await expect(page).toHaveURL(`${assay.origin}/sign-in`);
});

test("what is typed before hydration is kept, and sign-in leads only to a local path", async ({
  page,
  assay,
}) => {
  await assay.call("sign_out");
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/*.wasm", (route) => released.then(() => route.continue()));
  const address = `${assay.origin}/sign-in?next=//${new URL(assay.origin).host}/account`;
  await page.goto(address, { waitUntil: "commit" });
  await field(page, "Name").fill(ADMIN.name);
  await field(page, "Password").fill(ADMIN.password);
  await page.keyboard.press("Enter");
  await expect(button(page, "Sign in")).toBeDisabled();

  release();
  await hydrated(page);
  await button(page, "Sign in").click();
  await expect(page).toHaveURL(`${assay.origin}/`);
});

test("the theme follows the system until it is set, and then needs no hydration", async ({ page, assay }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await assay.open("/");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await button(page, "Switch to the light theme").click();
  expect(await background()).toBe(light);

  await page.route("**/*.wasm", () => {});
  await page.reload({ waitUntil: "commit" });
  await expect(button(page, "Switch to the dark theme")).toBeVisible();
  expect(await background()).toBe(light);
});
