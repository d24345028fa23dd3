import { readFileSync } from "node:fs";
import { importLongConversation } from "../support/large";
import { button, expect, link, region, test } from "../support/test";

test("a long run loads its images as they come into view, and its raw JSON with its tab", async ({
  page,
  assay,
}) => {
  const { id, request } = await importLongConversation(assay, 30_000);
  const fetched: string[] = [];
  page.on("request", (sent) => fetched.push(...(sent.url().match(/(?<=\/media\/runs\/[^/]+\/).*/) ?? [])));
  await assay.open(`/experiments/${id}/runs?batch=${await assay.replay(id)}`);

  const drawer = page.getByRole("dialog", { name: "Run details" });
  await expect(region(drawer, "New output")).toBeInViewport();
  await expect(drawer.getByText("Message 500:")).toBeInViewport();
  const thumbnails = button(drawer, "Open the image at full size");
  await expect(thumbnails).toHaveCount(10);
  await expect(thumbnails.last().getByRole("img")).toHaveJSProperty("naturalWidth", 100);
  expect(fetched).toEqual(["outline", "images/9"]);

  await thumbnails.nth(4).click();
  const enlarged = page.getByRole("dialog", { name: "Image" }).getByRole("img");
  await expect(enlarged).toHaveJSProperty("naturalWidth", 100);
  await page.keyboard.press("Escape");

  await link(drawer, "Raw JSON").click();
  await button(drawer, /^Show .* more bytes$/).click();
  await expect(drawer).toContainText(/cut short.*data:image\/png;base64,\S+… \(\d+ more bytes\).*Thursday/s);
  const download = page.waitForEvent("download");
  await link(drawer, "Download").click();
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8")).messages).toEqual(request.messages);
});
