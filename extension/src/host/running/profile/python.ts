import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { helper } from "../../places";
import { PYTHON_ENVIRONMENT, taskPython } from "../programs";
import { runProfiled, type Job, type Measured, type Timing } from "./process";

export async function profilePython({ program, args, timeout, scratch }: Job): Promise<Measured> {
  const report = join(scratch, "functions.json");
  const exit = await runProfiled(
    taskPython(),
    ["-u", helper("running/profiled.py"), report, program, ...args],
    {
      timeout,
      env: PYTHON_ENVIRONMENT,
      signal: "SIGUSR2",
    },
  );
  const functions = await readFile(report, "utf8")
    .then((text) => JSON.parse(text) as Timing[])
    .catch(() => undefined);
  return { ...exit, functions };
}
