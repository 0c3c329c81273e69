/** `node precompile.js MOUNT_POINT SCRIPT...` */
import { writeCacheBeside } from "./caches";

const [mountPoint, ...scripts] = process.argv.slice(2);
for (const script of scripts) writeCacheBeside(script, mountPoint!);
