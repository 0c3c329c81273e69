// The viewer's server. Addresses are relative, so they carry the page's token.

export class Unreachable extends Error {}

export function address(name, query = {}) {
  return `api/${name}?${new URLSearchParams(query)}`;
}

async function request(name, query, method) {
  const response = await fetch(address(name, query), { method }).catch(() => {
    throw new Unreachable("The viewer has stopped. Run `pixelide view` again, and open its new link.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function ask(name, query, method = "GET") {
  return (await request(name, query, method)).json();
}

/** The lines of JSON that an answer streams. */
export async function* askLines(name) {
  const reader = (await request(name)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
