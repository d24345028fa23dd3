// Large inputs, the same on every run.

import { createCipheriv } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { type Assay, chatRequest } from "./assay";

const WORDS =
  `answer every customer briefly check the order before you promise a date refund only with receipt
  never guess stock offer help when parcel arrives late name source of each price ask once if unsure`.split(
    /\s+/,
  );

/** A cipher's key stream serves as a seeded source of noise. */
function noise(seed: number, length: number): Buffer {
  const key = Buffer.alloc(16);
  key.writeUInt32BE(seed);
  return createCipheriv("aes-128-ctr", key, Buffer.alloc(16)).update(Buffer.alloc(length));
}

function words(seed: number, count: number): string {
  return [...noise(seed, count)].map((byte) => WORDS[byte % WORDS.length]).join(" ");
}

/** A square PNG of noise, which does not compress. */
function picture(seed: number, bytes: number): string {
  const side = Math.ceil(Math.sqrt(bytes / 3));
  const rowLength = 1 + side * 3;
  const rows = noise(seed, side * rowLength);
  // Each row starts with its filter, and 0 is none.
  for (let row = 0; row < side; row++) rows[row * rowLength] = 0;
  const integer = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer) => {
    const typed = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([integer(data.length), typed, integer(crc32(typed))]);
  };
  const eightBitRgb = Buffer.from([8, 2, 0, 0, 0]);
  const file = Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([integer(side), integer(side), eightBitRgb])),
    chunk("IDAT", deflateSync(rows, { level: 0 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
  return `data:image/png;base64,${file.toString("base64")}`;
}

/** 500 messages. Every fiftieth has an image, the last among them. */
function longConversation(imageBytes: number) {
  const turns = Array.from({ length: 499 }, (_, index) => {
    const number = index + 2;
    const text = `Message ${number}: ${words(number, 60)}`;
    const image = () => ({ type: "image_url", image_url: { url: picture(number, imageBytes) } });
    return {
      role: number % 2 ? "assistant" : "user",
      content: number % 50 ? text : [{ type: "text", text }, image()],
    };
  });
  return { ...chatRequest(""), messages: [{ role: "system", content: "Be brief." }, ...turns] };
}

/** Its model is free, since the most that such a request could cost is beyond a replay's cap. */
export async function importLongConversation(assay: Assay, imageBytes: number) {
  await assay.addSimulator([{ text: "It arrives on Thursday." }]);
  await assay.call("set_model", { id: "sim:shop-model", revision: 1, prices: { input: 0, output: 0 } });
  const request = longConversation(imageBytes);
  return { id: await assay.importRequest(request), request };
}

/** A prompt of 1 MB, with one word changed in each of `count` sentences that are spread through it. */
export function editedPrompt(count: number, sentencesPerLine: number) {
  const sentences: string[] = [];
  for (let size = 0; size < 1_000_000; ) {
    const number = sentences.length + 1;
    const sentence = `Rule ${number}: always ${words(number, 12)}.${number % sentencesPerLine ? " " : "\n"}`;
    sentences.push(sentence);
    size += sentence.length;
  }
  const stretch = Math.floor(sentences.length / count);
  const edits = [...noise(0, count)].map((byte, index) => {
    const number = index * stretch + (byte % stretch) + 1;
    return { find: `Rule ${number}: always`, replace: `Rule ${number}: seldom` };
  });
  const before = sentences.join("");
  const after = edits.reduce((text, { find, replace }) => text.replace(find, replace), before);
  return { before, after, edits };
}
