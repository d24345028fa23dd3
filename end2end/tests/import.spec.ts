import { chatRequest } from "../support/assay";
import { button, errorOf, expect, field, link, region, test } from "../support/test";

test("bad imports are explained beside their field, and a mapped log then imports", async ({
  page,
  assay,
}) => {
  await assay.open("/import");
  await button(page, "Import").click();
  await expect(errorOf(field(page, "Request file"))).toContainText("Choose a file");

  await field(page, "Request file").evaluate((input: HTMLInputElement) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new ArrayBuffer(129 << 20)], "huge.json"));
    input.files = transfer.files;
  });
  await button(page, "Import").click();
  await expect(errorOf(field(page, "Request file"))).toContainText("128 MiB");

  await link(page, "Paste JSON").click();
  const text = field(page, "Request JSON");
  await text.fill('{\n  "model": oops\n}');
  await button(page, "Import").click();
  await expect(errorOf(text)).toContainText(/line 2.*column \d+/);
  await expect(text).toBeFocused();

  await text.fill(JSON.stringify({ payload: { sent: chatRequest("Be brief.") }, engine: "mapped-model" }));
  await page.getByText("Format and field mappings").click();
  await field(page, "Pointer to the request").fill("/payload/missing");
  await button(page, "Import").click();
  await expect(page.getByRole("alert")).toContainText("/payload/missing");
  expect(await assay.call("list_experiments")).toMatchObject({ experiments: [] });

  await field(page, "Pointer to the request").fill("/payload/sent");
  await field(page, "Pointers to single fields").fill("model = /engine");
  await page.getByText("Add the historical response").click();
  const message = { role: "assistant", content: "It was shipped." };
  await field(page, "Response").fill(
    JSON.stringify({ choices: [{ index: 0, message, finish_reason: "stop" }] }),
  );
  await button(page, "Import").click();
  await expect(region(page, "Imported request")).toContainText("Be brief.");
  await expect(page.locator(".experiment-header")).toContainText("mapped-model");
  await link(page, "Response").click();
  await expect(region(page, "Response diff")).toContainText(/Historical response.*It was shipped\./);
});
