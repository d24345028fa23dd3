// Times a page from inside it, so that Playwright's own round trips are not counted.

import type { Page } from "@playwright/test";

export type Milestone = "diff visible" | "interactive" | "output visible" | "images decoded";

declare global {
  interface Window {
    /** Milliseconds since the last click, or else since the navigation began. */
    reached: Partial<Record<Milestone, number>>;
  }
}

/** Runs in each document, before its own scripts. */
export function stopwatch(): void {
  let start = 0;
  const seen = new Set<Milestone>();
  window.reached = {};
  const restart = (click: Event) => {
    start = click.timeStamp;
    seen.clear();
    window.reached = {};
  };
  addEventListener("click", restart, { capture: true });

  const inView = (element: Element | null) => {
    const box = element?.getBoundingClientRect();
    return box !== undefined && box.height > 0 && box.bottom > 0 && box.top < innerHeight;
  };
  const note = async (milestone: Milestone, holds: () => boolean, wait = async (): Promise<unknown> => 0) => {
    if (seen.has(milestone) || !holds()) return;
    seen.add(milestone);
    await wait();
    // A timer runs only once this frame has been drawn and the page is free to take input.
    setTimeout(() => {
      window.reached[milestone] = performance.now() - start;
    });
  };
  const hasDiff = () => !!document.querySelector(".diff .added") && inView(document.querySelector(".diff"));
  const images = () => [...document.querySelectorAll<HTMLImageElement>(".thumbnail img")].filter(inView);
  const onFrame = () => {
    note("diff visible", hasDiff);
    note("interactive", () => seen.has("diff visible") && "hydrated" in document.documentElement.dataset);
    note("output visible", () => inView(document.querySelector(".new-output .message")));
    note(
      "images decoded",
      () => seen.has("output visible") && images().length > 0,
      () => Promise.all(images().map((image) => image.decode())),
    );
    requestAnimationFrame(onFrame);
  };
  requestAnimationFrame(onFrame);
}

export async function timesOf(page: Page, milestones: Milestone[]): Promise<number[]> {
  const times = await page.waitForFunction(
    (names) => names.every((name) => name in window.reached) && names.map((name) => window.reached[name]),
    milestones,
    { polling: 100 },
  );
  return (await times.jsonValue()) as number[];
}
