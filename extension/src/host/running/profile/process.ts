/** A profiled program's process. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { clearTimeout, setTimeout } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";
import { WORK_ROOT } from "../../places";
import { Tail } from "../programs";

const MAX_OUTPUT = 2000;
/** How long a program that is out of time gets to write its profile. */
const GRACE_MS = 10_000;
const DRAIN_MS = 1000;

export interface Job {
  program: string;
  args: string[];
  timeout: number;
  /** A folder for the profiler's files. */
  scratch: string;
}

export interface Exit {
  pid: number;
  status: string;
  timedOut: boolean;
  output: string;
}

export interface Timing {
  name: string;
  /** Empty for what is built in. */
  path: string;
  line: number;
  calls?: number;
  own: number;
  total: number;
}

export interface Measured extends Exit {
  functions?: Timing[];
}

/** Run to the end. At the timeout, `signal` asks for the profile so far. Nothing that it started outlives it. */
export async function runProfiled(
  executable: string,
  args: string[],
  { timeout, env, signal }: { timeout: number; env?: NodeJS.ProcessEnv; signal?: NodeJS.Signals },
): Promise<Exit> {
  const child = spawn(executable, args, {
    cwd: WORK_ROOT,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  await once(child, "spawn");
  const pid = child.pid as number;
  const output = new Tail(MAX_OUTPUT);
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (chunk: string) => output.add(chunk));
  }
  const killGroup = () => {
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // None of it is left.
    }
  };
  let timedOut = false;
  const timers = [
    setTimeout(() => {
      timedOut = true;
      if (signal) child.kill(signal);
    }, timeout * 1000),
    setTimeout(killGroup, timeout * 1000 + GRACE_MS),
  ];
  const closed = once(child, "close");
  await once(child, "exit");
  timers.forEach(clearTimeout);
  killGroup();
  // A daemon that left the group may hold the pipes for ever.
  await Promise.race([closed, sleep(DRAIN_MS)]);
  const status = child.signalCode
    ? `was killed by ${child.signalCode}`
    : `exited with code ${child.exitCode}`;
  return { pid, status, timedOut, output: output.take() };
}
