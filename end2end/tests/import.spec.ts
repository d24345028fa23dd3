import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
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

  await link(page, "Paste").click();
  const text = field(page, "Request or curl command");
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

test("a pasted curl command imports without its key", async ({ page, assay }) => {
  await assay.open("/import?by=paste");
  await expect(field(page, "Log source")).toHaveCount(0);
  await expect(link(page, "Import a bundle")).toHaveAttribute("href", "/import/bundle");
  const text = field(page, "Request or curl command");
  const command = "curl https://a.invalid/v1/chat/completions \\\n  -H 'Authorization: Bearer opensesame' -d";
  await text.fill(`${command} @request.json`);
  await button(page, "Import").click();
  await expect(errorOf(text)).toContainText("request.json");

  await text.fill(`${command} '${JSON.stringify(chatRequest("Be brief."))}'`);
  await button(page, "Import").click();
  await expect(region(page, "Imported request")).toContainText("Be brief.");
  expect(await page.content()).not.toContain("opensesame");
});

test("a file of many requests offers a picker with pages and a filter", async ({ page, assay }) => {
  const bodies = Array.from({ length: 120 }, (_, n) =>
    chatRequest("Be brief.", `Where is <b>order ${n}</b>?`),
  );
  const lines = [{ model: "text-embedding-3-small", input: "Hi" }, ...bodies].map((body, n) =>
    JSON.stringify({ custom_id: `line-${n}`, body }),
  );
  await assay.open("/import");
  const buffer = Buffer.from(lines.join("\n"));
  await field(page, "Request file").setInputFiles({ name: "batch.jsonl", mimeType: "text/plain", buffer });
  await button(page, "Import").click();

  const picker = page.getByRole("dialog");
  const rows = picker.getByRole("listitem");
  await expect(picker).toContainText("121 requests");
  await expect(rows).toHaveCount(50);
  await expect(rows.first()).toContainText("Cannot be imported: this is an embeddings request");
  await button(picker, "Next").click();
  await expect(rows.first()).toContainText("line-50");
  await page.keyboard.press("Escape");
  await expect(picker).toHaveCount(0);
  expect(await assay.call("list_experiments")).toMatchObject({ experiments: [] });

  await button(page, "Import").click();
  await field(picker, "Filter by title, model or ID").fill("LINE-118");
  await expect(rows).toHaveCount(1);
  await button(picker, "Where is <b>order 117</b>?").click();
  await expect(region(page, "Imported request")).toContainText("<b>order 117</b>");
});

test("a HAR that the browser recorded imports with its streamed response", async ({
  page,
  assay,
  processes,
  browser,
}, testInfo) => {
  const base = await processes.simulate([{ text: "It left on Tuesday." }]);
  const path = testInfo.outputPath("session.har");
  const recording = await browser.newContext({ recordHar: { path, content: "embed" } });
  const tab = await recording.newPage();
  await tab.goto(`${base}/models`);
  await tab.evaluate(
    async (body) => {
      const headers = { "content-type": "application/json", "x-session": "opensesame" };
      await (await fetch("chat/completions?code=opensesame", { method: "POST", headers, body })).text();
    },
    JSON.stringify({ ...chatRequest("Be brief."), stream: true }),
  );
  await recording.close();

  await assay.open("/import");
  await field(page, "Request file").setInputFiles(path);
  await button(page, "Import").click();
  await link(page, "Response").click();
  await expect(region(page, "Response diff")).toContainText("It left on Tuesday.");
  const { experiments } = await assay.call<{ experiments: { id: string }[] }>("list_experiments");
  const source = JSON.stringify(await assay.call("get_source", { id: experiments[0]?.id }));
  expect(source).not.toMatch(/opensesame|\/models/);
});

test("a log source fetches the record that a reference names", async ({ page, assay }) => {
  const logs = createServer((request, response) => {
    response.statusCode = request.url === "/records/r-7" ? 200 : 404;
    response.end(JSON.stringify({ sent: chatRequest("From the logs.") }));
  }).listen(0, "127.0.0.1");
  await once(logs, "listening");
  try {
    const base_url = `http://127.0.0.1:${(logs.address() as AddressInfo).port}`;
    const settings = { base_url, path: "/records/{ref}", mapping: { request_pointer: "/sent" } };
    await assay.call("save_log_source", { name: "logs", settings });
    await assay.open("/import");
    await field(page, "Log source").selectOption("logs");
    await field(page, "Record ID or URL").fill("r-8");
    await button(page, "Import").click();
    await expect(page.getByRole("alert")).toContainText("404");

    await field(page, "Record ID or URL").fill("r-7");
    await button(page, "Import").click();
    await expect(region(page, "Imported request")).toContainText("From the logs.");
  } finally {
    logs.close();
  }
});
