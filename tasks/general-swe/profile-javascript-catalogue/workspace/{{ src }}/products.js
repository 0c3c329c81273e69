import { readFileSync } from "node:fs";

/** A line holds a stock number, a brand, a tag, a shelf and cents, with tabs between them. */
export function readProducts(path) {
  const lines = readFileSync(path, "utf8").trimEnd().split("\n");
  return lines.map((line) => {
    const [sku, brand, tag, shelf, cents] = line.split("\t");
    return { sku, brand, tag, shelf, cents: Number(cents) };
  });
}
