/** Running a plotting script with the task's interpreter. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { uriOf } from "../documents";
import { helper } from "../places";

const MAX_OUTPUT = 4000;
/** A child of the script may hold its output open. */
const DRAIN_MS = 200;

export interface Run {
  folder: string;
  /** PNG files in `folder`. */
  figures: string[];
  /** The workspace's files that it read and did not write. */
  inputs: string[];
  /** How the script ended, unless it ended well. */
  failure: string;
  /** The end of what it printed, with any traceback. */
  output: string;
}

export async function runScript(path: string, seconds: number, stop: AbortSignal): Promise<Run> {
  const folder = await mkdtemp(join(tmpdir(), "figures-"));
  const child = spawn("python", ["-B", "-u", helper("viewing/figures.py"), path, folder], {
    cwd: uriOf(".").path,
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let output = "";
  let cut = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      cut ||= output.length + text.length > MAX_OUTPUT;
      output = (output + text).slice(-MAX_OUTPUT);
    });
  }
  const drained = new Promise((resolve) => child.on("close", resolve));
  const failure = await Promise.race([
    once(child, "exit", { signal: stop }).then(
      ([code, killer]) => (code === 0 ? "" : `The script failed with ${killer ?? `exit code ${code}`}.`),
      (error: Error) => `The task's python could not run the script: ${error.message}.`,
    ),
    sleep(seconds * 1000, `The script was stopped, unfinished after ${seconds} s.`, { ref: false }),
  ]);
  killGroup(child.pid);
  await Promise.race([drained, sleep(DRAIN_MS)]);
  const inputs = await readFile(join(folder, "inputs.json"), "utf8").catch(() => "[]");
  const names = (await readdir(folder)).filter((name) => name.endsWith(".png")).sort();
  return {
    folder,
    figures: names.map((name) => join(folder, name)),
    inputs: JSON.parse(inputs) as string[],
    failure,
    output: (cut ? "[earlier output not shown]\n" : "") + output.trimEnd().toWellFormed(),
  };
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, "SIGKILL");
  } catch {
    // It has ended.
  }
}
