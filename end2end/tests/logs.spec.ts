import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { chatRequest } from "../support/assay";
import { test as base, button, confirm, errorOf, expect, field, link, region } from "../support/test";

/** `logs` is the address of a log service, which has a record for every trace and a request for every ID. */
const test = base.extend<{ logs: string }>({
  logs: async ({ assay: _ }, use) => {
    const server = createServer((request, response) => {
      const trace = new URL(request.url ?? "", "http://127.0.0.1").searchParams.get("trace");
      const record = { payload: chatRequest("Be brief."), meta: { model: "mapped-model" } };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(trace ? [{ trace, id: "log-1" }] : record));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    server.closeAllConnections();
    server.close();
  },
});

test("a log source is added, used, changed and deleted", async ({ page, assay, logs }) => {
  await assay.open("/settings/sources");
  await button(page, "Add a source").click();
  await field(page, "Name").fill("gateway");
  await field(page, "Base URL").fill(logs);
  await field(page, "Path").fill("/records/{id}");
  await field(page, "Request pointer").fill("/payload");
  await button(page, "Map a field").click();
  await field(page, "Request field").fill("model");
  await field(page, "Its pointer").fill("/meta/model");
  await button(page, "Save").click();
  await expect(errorOf(field(page, "Path"))).toContainText("use one of: {ref}");
  await field(page, "Path").fill("/records/{ref}");
  await button(page, "Save").click();
  const row = page.getByRole("row", { name: /gateway/ });
  await expect(row).toContainText(`${logs}/records/{ref}`);

  const input = { reference: "1", options: { source: "gateway" } };
  expect((await assay.call<{ model: string }>("import_experiment", input)).model).toBe("mapped-model");

  await button(page, "Edit gateway").click();
  await expect(field(page, "Its pointer")).toHaveValue("/meta/model");
  await field(page, "Authentication").selectOption("Bearer token");
  await field(page, "Token variable").fill("LOGS_TOKEN");
  await button(page, "Save").click();
  await expect(row).toContainText("LOGS_TOKEN is not set");
  await confirm(page, "Delete log source “gateway”");
  await expect(page.getByText("No log sources")).toBeVisible();
});

test("an observer from the form puts links in the history and the drawer", async ({ page, assay, logs }) => {
  await assay.addSimulator([]);
  await assay.open("/settings/providers/sim");
  const dialog = page.getByRole("dialog");
  await button(page, "Add an observer").click();
  await button(dialog, "Add a header").click();
  await field(dialog, "Look it up in a log API").check();
  for (const [label, value] of Object.entries({
    Name: "Gateway",
    Header: "X-Trace-Id",
    Value: "{run_id}",
    "Base URL of the log API": logs,
    Path: "/search?trace={run_id}",
    "Pointer to match": "/trace",
    "Value to match": "{run_id}",
    "Pointer to the match's ID": "id",
    "Seconds between them (0 to 5)": "0.5",
    "Link to a run": `${logs}/view/{record_id}`,
  })) {
    await field(dialog, label).fill(value);
  }
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toHaveCount(1);
  await expect(errorOf(field(dialog, "Pointer to the match's ID"))).toContainText("not a JSON Pointer");
  await field(dialog, "Pointer to the match's ID").fill("/id");
  await button(dialog, "Save").click();
  await expect(page.getByRole("table", { name: "Observers" })).toContainText(`By a lookup at ${logs}`);

  await button(page, "Edit as JSON").click();
  const observers = JSON.parse(await field(dialog, "Observers as JSON").inputValue());
  expect(observers[0].lookup.interval_seconds).toBe(0.5);
  const proxy = { name: "Proxy", url_pointer: "/capture/url" };
  await field(dialog, "Observers as JSON").fill(JSON.stringify([...observers, proxy]));
  await button(dialog, "Save").click();
  await button(page, "Edit Proxy").click();
  await expect(field(dialog, "Link pointer")).toHaveValue("/capture/url");
  await button(dialog, "Cancel").click();

  const experiment = await assay.importRequest(chatRequest("Be brief."));
  await assay.replay(experiment);
  await confirm(page, "Delete observer “Gateway”");
  await expect(button(page, "Edit Gateway")).toHaveCount(0);

  await assay.open(`/experiments/${experiment}/runs`);
  const row = page.getByRole("table", { name: "Replays" }).locator("tbody tr");
  await expect(row).toContainText("Proxy: no link");
  const opened = page.context().waitForEvent("page");
  await link(row, "Run 1").click();
  await expect(await opened).toHaveURL(`${logs}/view/log-1`);
  await expect(page).toHaveURL(/runs$/);

  await row.getByRole("link").first().click();
  const evidence = region(dialog, "External logs");
  await expect(link(evidence, "Open the record")).toHaveAttribute("href", `${logs}/view/log-1`);
  await expect(evidence).toContainText(/Gateway\s*Available.*Proxy\s*Unavailable.*\/capture\/url/);
  await dialog.getByText("Tracking").click();
  await expect(dialog.getByText("Sent x-trace-id")).toBeVisible();
});
