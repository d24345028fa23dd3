import { ADMIN, chatRequest, hydrated } from "../support/assay";
import { button, expect, field, link, region, test } from "../support/test";

test("a new user goes from the printed link to a replayed diff", async ({ page, fresh, processes }) => {
  const baseUrl = await processes.simulate([
    { contains: ["Admit what you do not know"], text: "I have no delivery date yet." },
    { text: "It arrives on Thursday." },
  ]);

  await test.step("create the administrator", async () => {
    await fresh.open("/");
    await expect(page.getByText("Nobody has an account yet")).toBeVisible();
    await fresh.open(fresh.setupLink);
    await field(page, "Name").fill(ADMIN.name);
    await field(page, "Password").fill(ADMIN.password);
    await button(page, "Create the administrator").click();
    await expect(page).toHaveURL(`${fresh.origin}/`);
    await hydrated(page);
  });

  await test.step("add a provider", async () => {
    await link(page, "Add a provider").click();
    await field(page, "Name").fill("sim");
    await field(page, "Base URL").fill(baseUrl);
    await button(page, "Add provider").click();
    await expect(page.getByText(/Added sim and found \d+ models?/)).toBeVisible();
  });

  await test.step("upload a request", async () => {
    await link(page, "import a request").click();
    const buffer = Buffer.from(JSON.stringify(chatRequest("You help customers.\nAlways give an answer.")));
    await field(page, "Request file").setInputFiles({
      name: "request.json",
      mimeType: "application/json",
      buffer,
    });
    await expect(page.getByText("request.json")).toBeVisible();
    await button(page, "Import").click();
    await expect(region(page, "Imported request")).toContainText("Always give an answer.");
    await expect(region(page, "Results")).toContainText("Untested");
  });

  await test.step("edit the prompt", async () => {
    await link(page, "Edit prompt").first().click();
    await field(page, "System message").fill("You help customers.\nAdmit what you do not know.");
    await expect(region(page, "Preview").locator(".added")).toContainText("Admit what you do not know.");
    await field(page, "Label").fill("Admit gaps");
    await field(page, "Rationale").fill("The model **guesses** dates.");
    await button(page, "Save candidate").click();
    const diff = region(page, "Prompt diff");
    await expect(diff.locator(".removed")).toContainText("Always give an answer.");
    await expect(diff.locator(".added")).toContainText("Admit what you do not know.");
    await expect(region(page, "Rationale").locator("strong")).toHaveText("guesses");
  });

  await test.step("write a scenario with a check", async () => {
    await link(page, "New scenario").click();
    await field(page, "User message 1").fill("When will my tyre arrive?");
    await field(page, "Label").fill("No date");
    await button(page, "Add a check").click();
    await field(page, "Text").fill("thursday");
    await field(page, "Not").check();
    await button(page, "Save scenario").click();
    await expect(region(page, "Checks of “No date”")).toContainText("thursday");
  });

  await test.step("replay", async () => {
    await button(page, "Replay").click();
    await field(page, "Model").fill("shop-model");
    await field(page, "Repeats").fill("2");
    await expect(region(page, "Plan")).toContainText(/Calls\s*4\s*Estimated cost\s*unknown/);
    await button(page, "Start").click();
    await expect(region(page, "Progress")).toContainText(/Completed.*4 of 4 done · spent: unknown/);
    await expect(region(page, "Results").getByRole("cell")).toHaveText([/2 failed/, /2 passed/]);
    await expect(region(page, "Response diff").locator(".removed")).toContainText("It arrives on Thursday.");
    await expect(region(page, "Response diff").locator(".added")).toContainText("no delivery date yet");
  });

  await test.step("read the other diffs", async () => {
    for (const [artifact, added] of [
      ["Scenario input", "When will my tyre arrive?"],
      ["Full request", "Admit what you do not know."],
      ["Checks", "Passed"],
    ] as const) {
      await link(page, artifact).click();
      await expect(region(page, `${artifact} diff`).locator(".added").first()).toContainText(added);
    }
    await link(page, "Source").click();
    await button(page, "Show the original").click();
    await expect(region(page, "Import notes")).toContainText('"model":"shop-model"');
  });

  await test.step("inspect the runs", async () => {
    await link(page, /Run history/).click();
    await page.getByRole("row").last().click();
    const drawer = page.getByRole("dialog", { name: "Run details" });
    await expect(region(drawer, "New output")).toContainText("It arrives on Thursday.");
    await field(drawer, "Run").selectOption({ label: "Admit gaps · No date · repeat 2 · Passed" });
    await expect(region(drawer, "New output")).toContainText("no delivery date yet");
    await link(drawer, "Checks").click();
    await expect(drawer.getByRole("article")).toContainText(/Passed.*thursday/);
    await link(drawer, "Raw JSON").click();
    await page.reload();
    await expect(drawer.locator("pre").first()).toContainText("Admit what you do not know.");
    await page.keyboard.press("Escape");
    await expect(page).toHaveURL(/\/runs$/);
  });
});
