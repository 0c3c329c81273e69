/** Where the runtime is mounted in the workspace. */
import { join } from "node:path";

/** The folder that holds the task's files. */
export const WORK_ROOT = process.env.PIXELIDE_WORK_ROOT ?? "/workspace";

/** The IDE's own interpreter, which has the language server's and the debugger's libraries. */
export const OWN_PYTHON = "/opt/pixelide/devtools/bin/python";

/** A file or package under extension/python. */
export function helper(name: string): string {
  return join(__dirname, "python", name);
}
