import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";

export function* readMessages(path) {
  for (const line of readFileSync(path, "utf8").trimEnd().split("\n")) {
    const [topic, packed] = line.split(" ");
    yield { topic, body: JSON.parse(inflateSync(Buffer.from(packed, "base64"))) };
  }
}
