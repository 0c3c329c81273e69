/** V8's bytecode for the IDE's scripts. V8 ignores any that was made with other flags or another snapshot. */
import fs from "node:fs";
import vm from "node:vm";

const START = "(function (exports, require, module, __filename, __dirname) {";

/** Made without running the script, so it holds the top level alone. */
export const cacheBeside = (script: string): string => `${script}.v8`;

/** As Node compiles a CommonJS module. */
export function compile(source: string, filename: string, cachedData?: Buffer): vm.Script {
  return new vm.Script(`${START}${source}\n})`, {
    filename,
    cachedData,
    columnOffset: -START.length,
    importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
}

/** `mountPoint` is where sandboxes see the working folder. */
export function writeCacheBeside(script: string, mountPoint: string): void {
  const compiled = compile(fs.readFileSync(script, "utf8"), `${mountPoint}/${script}`);
  fs.writeFileSync(cacheBeside(script), compiled.createCachedData());
}
