import type { Request, Response } from "./protocol";

/** One function for each method of a generated table, with its argument and result types. */
export type Handlers<Methods> = {
  [Name in keyof Methods]: Methods[Name] extends { call: infer Call; result: infer Result }
    ? (call: Call) => Result | PromiseLike<Result>
    : never;
};

export async function answer<Methods>(handlers: Handlers<Methods>, { id, call }: Request): Promise<Response> {
  try {
    const handler = handlers[call.method as keyof Methods] as (call: unknown) => Promise<Response["result"]>;
    return { kind: "response", id, result: await handler(call) };
  } catch (error) {
    return { kind: "response", id, error: shortened(error instanceof Error ? error.message : String(error)) };
  }
}

/** Text cut to what the bridge accepts. Half a surrogate pair would not be valid UTF-8. */
export function shortened(text: string, limit = 4096): string {
  return text.slice(0, limit).toWellFormed();
}

export const MAX_TEXT = 1_000_000;
