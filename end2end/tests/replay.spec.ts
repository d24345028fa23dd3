import { chatRequest, hydrated } from "../support/assay";
import { button, confirm, errorOf, expect, field, link, region, test } from "../support/test";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("a replay survives a reload, can be cancelled, and resumes without sending a call twice", async ({
  page,
  assay,
}) => {
  // The baseline's call stays under way until it is cancelled, and the candidate's waits behind it.
  await assay.addSimulator([{ contains: ["Be slow."], text: "Late.", delay_ms: 80_000 }, { text: "Done." }]);
  const id = await assay.importRequest(chatRequest("Be slow."));
  await assay.addCandidate(id, "Quick", "Be quick.");
  await assay.open(`/experiments/${id}`);
  await button(page, "Replay").click();
  await expect(field(page, "Model")).toHaveValue("shop-model");
  await field(page, "Calls at once").fill("0");
  await expect(errorOf(field(page, "Calls at once"))).toContainText("from 1");
  await expect(button(page, "Start")).toBeDisabled();
  await field(page, "Calls at once").fill("1");
  await button(page, "Start").click();

  const progress = region(page, "Progress");
  await expect(progress).toContainText(/Running.*0 of 2 done/);
  await page.reload();
  await hydrated(page);
  await button(progress, "Cancel").click();
  await expect(progress).toContainText(/Cancelled.*1 interrupted.*1 not run/);
  await button(progress, "Resume").click();
  await expect(progress).toContainText("Completed");
  await expect(progress).toContainText(/1 unscored.*1 interrupted/);
  await expect(region(page, "Results").getByRole("cell")).toHaveText([/1 interrupted/, /1 unscored/]);

  await link(page, /Run history/).click();
  await confirm(page, "Delete this replay");
  await expect(page.getByText("No replays yet")).toBeVisible();
});

test("a replay that reaches its cap resumes under a new one", async ({ page, assay }) => {
  await assay.addSimulator([{ text: "Done.", usage: { input_tokens: 400, output_tokens: 100 } }]);
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.open(`/experiments/${id}`);
  await button(page, "Replay").click();
  await field(page, "Repeats").fill("12");
  await field(page, "Cap in dollars").fill("0.05");
  await expect(region(page, "Plan")).toContainText(/Calls\s*12\s*Estimated cost\s*\$.* to \$.*Cap\s*\$0\.05/);
  await button(page, "Start").click();
  await expect(region(page, "Progress")).toContainText(/Stopped at its cap.*not run/);
  await button(page, "Resume").click();
  await field(page, "New cap in dollars").fill("1");
  await button(page.getByRole("dialog"), "Resume").click();
  await expect(region(page, "Progress")).toContainText(/Completed.*12 unscored.*cap: \$1\.00/);

  await link(page, "Settings").click();
  await link(page, "Usage").click();
  await expect(page.getByRole("row", { name: /sim:shop-model/ })).toContainText(/12.*\$0\.\d+/);
});

test("a failed call is an error and not a failed check", async ({ page, assay }) => {
  await assay.addSimulator([{ status: 400 }]);
  const id = await assay.importRequest(chatRequest("Be brief."));
  await assay.call("create_scenario", { experiment: id, label: "JSON", checks: [{ type: "is-json" }] });
  const batch = await assay.replay(id);
  await assay.open(`/experiments/${id}/runs?batch=${batch}`);
  await expect(region(page, "New output").getByRole("alert")).toContainText("400");
  await button(page, "Close").click();
  await link(page, "Changes").click();
  await expect(region(page, "Results").getByRole("cell")).toHaveText("1 error");
});

test("the drawer opens on the new output, and loads a remote image only on a click", async ({
  page,
  assay,
}) => {
  const remote = `${assay.origin}/remote.png`;
  let loads = 0;
  await page.route(remote, (route) => {
    loads += 1;
    return route.fulfill({ contentType: "image/png", body: Buffer.from(PIXEL, "base64") });
  });
  const images = [`data:image/png;base64,${PIXEL}`, remote].map((url) => ({
    type: "image_url",
    image_url: { url },
  }));
  const call = { id: "call_1", type: "function", function: { name: "find_order", arguments: '{"id":7}' } };
  const request = chatRequest("A rule.\n".repeat(80), images);
  const messages = [
    ...request.messages,
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: "call_1", content: "Order 7 is packed." },
  ];
  await assay.addSimulator([{ tool_calls: [{ name: "cancel_order", arguments: { id: 7 } }] }]);
  const id = await assay.importRequest({ ...request, messages });
  await assay.open(`/experiments/${id}/runs?batch=${await assay.replay(id)}`);

  const drawer = page.getByRole("dialog", { name: "Run details" });
  const output = region(drawer, "New output");
  await expect(output).toBeInViewport();
  await expect(output).toContainText("cancel_order");
  await expect(drawer).toContainText(/find_order.*Order 7 is packed.*Request hash.*never executed/s);
  await drawer.getByRole("heading", { name: "System" }).scrollIntoViewIfNeeded();
  await expect(output).not.toBeInViewport();
  await button(drawer, "Go to the new output").click();
  await expect(output).toBeInViewport();

  await button(drawer, "Open the image at full size").click();
  await expect(page.getByRole("dialog", { name: "Image" }).getByRole("img")).toBeVisible();
  await page.keyboard.press("Escape");
  expect(loads).toBe(0);
  await button(drawer, "Load remote image").click();
  await expect.poll(() => loads).toBe(1);
});

test("a rubric's judge is chosen and named, and the model is remembered", async ({ page, assay }) => {
  const verdict = JSON.stringify({ pass: true, reason: "It is polite." });
  await assay.addSimulator([{ model: "judge", text: verdict }, { text: "Thank you." }]);
  const id = await assay.importRequest({ ...chatRequest("Be brief."), model: "unlisted" });
  const checks = [{ type: "llm-rubric", value: "Is polite" }];
  await assay.call("create_scenario", { experiment: id, label: "Tone", checks });
  await assay.open(`/experiments/${id}/runs`);
  await button(page, "Replay").click();
  await expect(field(page, "Model")).toHaveValue("shop-model");
  await field(page, "Model").fill("typed-model");
  await field(page, "Judge for rubrics").fill("sim:judge");
  await expect(region(page, "Plan")).toContainText("1 + 1 to judge");
  await button(page, "Start").click();
  await page.getByRole("row", { name: /1 passed/ }).click();
  await link(page.getByRole("dialog"), "Checks").click();
  await expect(page.getByRole("article")).toContainText(/It is polite.*Judged by sim:judge/);
  await button(page, "Close").click();
  await button(page, "Replay").click();
  await expect(field(page, "Model")).toHaveValue("typed-model");
});

test("the dialog closes while it shows an error", async ({ page, assay }) => {
  await assay.addSimulator([{ text: "Done." }]);
  await assay.open(`/experiments/${await assay.importRequest(chatRequest("Be brief."))}`);
  for (const close of [() => button(page, "Cancel").click(), () => page.keyboard.press("Escape")]) {
    await button(page, "Replay").click();
    await field(page, "Repeats").fill("abc");
    await expect(errorOf(field(page, "Repeats"))).toContainText("not a whole number");
    await close();
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }
  await button(page, "Replay").click();
  await expect(button(page, "Start")).toBeEnabled();
});

for (const opener of ["Rename", "Delete experiment “Shop assistant”", "Delete candidate"]) {
  test(`the dialog of ${opener} stays open when a replay stops`, async ({ page, assay }) => {
    await assay.addSimulator([{ text: "Late.", delay_ms: 80_000 }]);
    const experiment = await assay.importRequest(chatRequest("Be slow."));
    await assay.addCandidate(experiment, "Kind", "Be kind.");
    const { job } = await assay.call<{ job: { id: string } }>("start_replay", { experiment });
    await assay.open(`/experiments/${experiment}`);
    await button(page, opener).click();
    if (opener === "Rename") await field(page, "Title").fill("Half typed");
    // A change to the experiment makes sure that its views are built anew.
    await assay.call("create_scenario", { experiment, label: "Later" });
    await assay.call("cancel_job", { id: job.id });
    await expect(region(page, "Checks of “Later”")).toBeVisible();
    await expect(page.getByRole("dialog")).toBeVisible();
    if (opener === "Rename") await expect(field(page, "Title")).toHaveValue("Half typed");
    await button(page.getByRole("dialog"), "Cancel").click();
    await expect(page.getByRole("dialog")).toHaveCount(0);
  });
}

test("the drawer follows a running replay", async ({ page, assay }) => {
  await assay.addSimulator([
    { contains: ["Be slow."], text: "Late.", delay_ms: 80_000 },
    { text: "Done.", delay_ms: 4000 },
  ]);
  const experiment = await assay.importRequest(chatRequest("Be brief."));
  await assay.addCandidate(experiment, "Slow", "Be slow.");
  const { job } = await assay.call<{ job: { id: string } }>("start_replay", { experiment });
  await assay.open(`/experiments/${experiment}/runs?batch=${job.id}`);
  await expect(field(page, "Run").locator("option")).toHaveText([/Unscored/, /Waiting/]);
  await expect(region(page, "New output")).toContainText("Done.");
});
