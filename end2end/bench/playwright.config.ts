import { defineConfig } from "@playwright/test";
import base from "../playwright.config";

export default defineConfig(base, {
  testDir: ".",
  testMatch: "pages.ts",
  outputDir: "../test-results",
  workers: 1,
  timeout: 900_000,
  expect: { timeout: 120_000 },
  use: { actionTimeout: 120_000 },
});
