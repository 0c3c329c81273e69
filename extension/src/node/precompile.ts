/** `node precompile.js MOUNT_POINT SCRIPT...` */
import { writeCache } from "./caches";

const [mountPoint, ...scripts] = process.argv.slice(2);
for (const script of scripts) writeCache(script, mountPoint!);
