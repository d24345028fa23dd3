// One server and one browser tab on it. What a test is not about, it sets up through the HTTP API.

import { expect, type Page } from "@playwright/test";
import type { Processes, Rule } from "./processes";

export const ADMIN = { name: "admin", password: "a long enough password" };

export function chatRequest(system: string, user: unknown = "Where is my order?") {
  return {
    model: "shop-model",
    max_tokens: 100,
    messages: [
      { role: "system", content: system },
      { role: "user", content: user },
    ],
  };
}

export async function hydrated(page: Page): Promise<void> {
  await expect(page.locator("html")).toHaveAttribute("data-hydrated");
}

export class Assay {
  readonly origin: string;

  constructor(
    private readonly page: Page,
    private readonly processes: Processes,
    readonly setupLink: string,
  ) {
    this.origin = new URL(setupLink).origin;
  }

  /** Loads a page from the server, waits until it responds to clicks, and gives its HTTP status. */
  async open(path: string): Promise<number | undefined> {
    const response = await this.page.goto(new URL(path, this.origin).href);
    await hydrated(this.page);
    return response?.status();
  }

  /** Calls an operation with the tab's cookies. */
  async call<Output = { id: string }>(operation: string, data: object = {}): Promise<Output> {
    const headers = { origin: this.origin };
    const response = await this.page.request.post(`${this.origin}/api/${operation}`, { data, headers });
    expect(response.ok(), await response.text()).toBe(true);
    return response.json();
  }

  async setUp(): Promise<void> {
    await this.call("set_up", { ...ADMIN, token: new URL(this.setupLink).searchParams.get("token") });
  }

  /** Adds the provider `sim`, whose `shop-model` has a price. */
  async addSimulator(rules: Rule[]): Promise<void> {
    const base_url = await this.processes.simulate(rules);
    await this.call("create_provider", {
      name: "sim",
      settings: { base_url, protocol: "chat", billing: "metered" },
    });
    await this.call("set_model", { id: "sim:shop-model", revision: 0, prices: { input: 10, output: 10 } });
  }

  async createKey(name: string, controls: object = {}): Promise<string> {
    return (await this.call<{ key: string }>("create_key", { name, role: "gateway", controls })).key;
  }

  /** Calls the gateway as an application does. */
  async ask(key: string, model: string, question = "Where is my order?", stream = false): Promise<Response> {
    const response = await fetch(`${this.origin}/v1/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify({ ...chatRequest("Be brief.", question), model, stream }),
    });
    await response.clone().text();
    return response;
  }

  async importRequest(request: object, title = "Shop assistant"): Promise<string> {
    return (await this.call("import_experiment", { text: JSON.stringify(request), options: { title } })).id;
  }

  /** Adds a candidate that replaces the system message. */
  async addCandidate(experiment: string, label: string, value: string, rationale = ""): Promise<string> {
    const patch = [{ op: "replace", path: "/messages/0/content", value }];
    return (await this.call("create_candidate", { experiment, label, rationale, patch })).id;
  }

  /** Replays everything on `sim`, and gives the batch's ID once it has completed. */
  async replay(experiment: string): Promise<string> {
    const { job } = await this.call<{ job: { id: string } }>("start_replay", { experiment });
    const state = async () => (await this.call<{ state: string }>("get_job", { id: job.id })).state;
    await expect.poll(state).toBe("completed");
    return job.id;
  }
}
