/**
 * The heap that the IDE's own Node.js processes start from. conda-forge's build has no snapshot, so each would
 * first compile Node's library.
 *
 * Import only what Node itself starts with. A module such as `net` or `v8` in here aborts a worker that loads it.
 */
import type { ForkOptions } from "node:child_process";
import fs from "node:fs";
import Module from "node:module";
import path from "node:path";
import { cacheOf, compile } from "./caches";

/** The IDE's folder, which is read-only. */
declare const ROOT: string;
declare const FLAGS: string[];

const isSnapshot = (option: string) => option.startsWith("--snapshot-blob=");

interface Loading extends Module {
  _compile(source: string, filename: string, ...rest: unknown[]): unknown;
}

function useCaches(): void {
  const prototype = Module.prototype as Loading;
  const { _compile } = prototype;
  prototype._compile = function (source, filename, ...rest) {
    if (this.id === ".") passOnOptions();
    if (!filename.startsWith(ROOT) || !fs.existsSync(cacheOf(filename))) {
      return _compile.call(this, source, filename, ...rest);
    }
    const body = compile(source, filename, { cachedData: fs.readFileSync(cacheOf(filename)) });
    const given = [this.exports, Module.createRequire(filename), this, filename, path.dirname(filename)];
    return Reflect.apply(body, this.exports, given) as unknown;
  };
}

/** Our options go to the IDE's own scripts alone, and not to all that an extension forks. */
function passOnOptions(): void {
  const ours = process.execArgv.filter((option) => isSnapshot(option) || FLAGS.includes(option));
  process.execArgv = process.execArgv.filter((option) => !ours.includes(option));
  const processes = process.getBuiltinModule("node:child_process");
  const { fork } = processes;
  processes.fork = ((script: string, ...rest: unknown[]) => {
    const [args, options = {}] = (Array.isArray(rest[0]) ? rest : [[], rest[1] ?? rest[0]]) as [
      string[],
      ForkOptions?,
    ];
    if (!String(script).startsWith(ROOT) || options.execPath) return fork(script, args, options);
    const { execArgv = process.execArgv } = options;
    // The TypeScript server sizes its own heap.
    const sized = execArgv.some((option) => option.startsWith("--max-old-space-size"));
    const added = sized ? ours.filter(isSnapshot) : ours;
    return fork(script, args, { ...options, execArgv: [...added, ...execArgv] });
  }) as typeof fork;
}

useCaches();
// They name the cache, and with it the user. Node sets them anew at each start.
process.execPath = "";
process.argv.length = 0;
