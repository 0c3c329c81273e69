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
import { cacheBeside, compile } from "./caches";
import { Rehearsal } from "./rehearsal";

/** The IDE's folder, which is read-only. */
declare const ROOT: string;
declare const FLAGS: string[];
declare const VARIABLES: Record<string, string>;

const isSnapshot = (option: string) => option.startsWith("--snapshot-blob=");

interface Loading extends Module {
  _compile(source: string, filename: string, format?: string): unknown;
}

function useCaches(): void {
  const prototype = Module.prototype as Loading;
  const { _compile } = prototype;
  let rehearsal: Rehearsal | undefined;
  prototype._compile = function (source, filename, format) {
    if (this.id === ".") passOnOptions();
    rehearsal ??= new Rehearsal();
    const usual = () => _compile.call(this, source, filename, format);
    if (!filename.startsWith(ROOT) || format === "module") return usual();
    const cache = rehearsal.cacheOf(source, filename) ?? [cacheBeside(filename)].find(fs.existsSync);
    if (!cache && !rehearsal.isUnderWay) return usual();
    let script;
    try {
      script = compile(source, filename, cache ? fs.readFileSync(cache) : undefined);
    } catch {
      return usual(); // It may be an ES module that does not say so.
    }
    rehearsal.note(source, filename, script);
    const given = [this.exports, Module.createRequire(filename), this, filename, path.dirname(filename)];
    return Reflect.apply(script.runInThisContext() as () => unknown, this.exports, given) as unknown;
  };
}

/** Our options go to the IDE's own scripts alone, and not to terminals or to all that an extension forks. */
function passOnOptions(): void {
  const ours = process.execArgv.filter((option) => isSnapshot(option) || FLAGS.includes(option));
  process.execArgv = process.execArgv.filter((option) => !ours.includes(option));
  // Another value is a task's own.
  for (const [name, value] of Object.entries(VARIABLES))
    if (process.env[name] === value) Reflect.deleteProperty(process.env, name);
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
    const env = { ...(sized ? {} : VARIABLES), ...(options.env ?? process.env) };
    return fork(script, args, { ...options, env, execArgv: [...added, ...execArgv] });
  }) as typeof fork;
}

useCaches();
// They name the cache, and with it the user. Node sets them anew at each start.
process.execPath = "";
process.argv.length = 0;
