// Runs the real binary in a temporary folder, on ports that the system picks.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const BINARY = resolve(process.env.ASSAY_BIN ?? join(import.meta.dirname, "../../target/debug/assay"));
const AGENT = join(import.meta.dirname, "agent.mjs");
const ANY_PORT = ["--listen", "127.0.0.1:0"];

/** A rule of the simulator's script; see docs/simulator.md. */
export type Rule = Record<string, unknown>;

/** A step of the scripted agent; see agent.mjs. */
export type Step = [
  action: "quote" | "say" | "warn" | "wait" | "reply" | "propose" | "replay" | "exit",
  text?: string,
];

export class Processes {
  private readonly folder = mkdtempSync(join(tmpdir(), "assay-end2end-"));
  private readonly workspace = ["--workspace", join(this.folder, "workspace")];
  private readonly children: ChildProcess[] = [];

  /** Resolves to the one-use link that creates the administrator. */
  serve(): Promise<string> {
    return this.start([...this.workspace, "serve", ...ANY_PORT], /(http:\S+\/setup\?token=\S+)\s/);
  }

  /** Resolves to the link that signs in. */
  demo(): Promise<string> {
    return this.start(["demo", ...ANY_PORT], /(http:\S+token=\S+)\s/);
  }

  /** Resolves to the simulator's base URL. */
  simulate(rules: Rule[]): Promise<string> {
    const script = join(this.folder, `script-${this.children.length}.json`);
    writeFileSync(script, JSON.stringify({ rules }));
    return this.start(["simulate", ...ANY_PORT, "--script", script], /(http:\S+)\s/);
  }

  /** Makes `agent.mjs` the coding agent, with the steps that it is to take. */
  configureAgent(steps: Step[]): void {
    const command = JSON.stringify([process.execPath, AGENT, JSON.stringify(steps)]);
    const options = ["--backend", "command", "--command-json", command, "--cwd", this.folder];
    execFileSync(BINARY, [...this.workspace, "agent", "configure", ...options], { env: {}, stdio: "pipe" });
  }

  /** How another program starts `assay` on this workspace. */
  command(...args: string[]): { command: string; args: string[] } {
    return { command: BINARY, args: [...this.workspace, ...args] };
  }

  /** Lets the agent past its step `wait` of this name. */
  release(name: string): void {
    writeFileSync(join(this.folder, name), "");
  }

  async stop(): Promise<void> {
    const running = this.children.filter(
      (child) => child.pid && child.exitCode === null && !child.signalCode,
    );
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private start(args: string[], announcement: RegExp): Promise<string> {
    // Nothing is inherited, so that a developer's own database and keys stay out of reach.
    const child = spawn(BINARY, args, { env: { TMPDIR: this.folder }, stdio: ["ignore", "ignore", "pipe"] });
    this.children.push(child);
    return new Promise((announce, fail) => {
      let printed = "";
      child.stderr.on("data", (chunk) => {
        printed += chunk;
        const link = announcement.exec(printed)?.[1];
        if (link) announce(link);
      });
      child.on("error", (error) => fail(new Error(`${error.message}; build Assay first, or set ASSAY_BIN`)));
      child.on("exit", () => fail(new Error(`assay ${args.join(" ")} stopped:\n${printed}`)));
    });
  }
}
