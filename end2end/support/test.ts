// The fixtures. Every test has its own server, and fails on a console error or a request to another origin.

import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Assay } from "./assay";
import { Processes } from "./processes";

/** The browser logs every 4xx and 502, which is how Assay refuses bad input. A 500 is still a fault. */
const REFUSAL = /the server responded with a status of (4\d\d|502)/;

interface Fixtures {
  processes: Processes;
  /** A server on which nobody has an account yet. */
  fresh: Assay;
  /** A server on which the tab is signed in as the administrator. */
  assay: Assay;
}

export const test = base.extend<Fixtures>({
  processes: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !REFUSAL.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      const { protocol, hostname } = new URL(request.url());
      if (protocol.startsWith("http") && hostname !== "127.0.0.1") faults.push(`loaded ${request.url()}`);
    });
    const processes = new Processes();
    await use(processes);
    const seen = [...faults];
    await processes.stop();
    expect(seen).toEqual([]);
  },
  fresh: async ({ page, processes }, use) => use(new Assay(page, processes, await processes.serve())),
  assay: async ({ fresh }, use) => {
    await fresh.setUp();
    await use(fresh);
  },
});

export { expect };

type Scope = Page | Locator;

export const button = (scope: Scope, name: string | RegExp) =>
  scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string | RegExp) => scope.getByRole("link", { name, exact: true });
export const region = (scope: Scope, name: string) => scope.getByRole("region", { name, exact: true });
export const field = (scope: Scope, label: string) =>
  scope.getByLabel(label, { exact: true }).and(scope.locator("input, textarea, select"));

/** The message beside a field. */
export const errorOf = (control: Locator) => control.locator("xpath=ancestor::div[1]").getByRole("alert");

/** Clicks a button that asks first, and confirms. */
export async function confirm(page: Page, name: string | RegExp, verb = "Delete"): Promise<void> {
  await button(page, name).first().click();
  await button(page.getByRole("dialog"), verb).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}
