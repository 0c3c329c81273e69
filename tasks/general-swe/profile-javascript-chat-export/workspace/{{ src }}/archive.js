import { readFileSync } from "node:fs";

/** A line holds an id, the earlier message that it answers or "-", an address, a file's name and text. */
export function readMessages(path) {
  const lines = readFileSync(path, "utf8").trimEnd().split("\n");
  return lines.map((line) => {
    const [id, parent, author, file, text] = line.split(" ");
    return { id, parent, author, file, text };
  });
}
