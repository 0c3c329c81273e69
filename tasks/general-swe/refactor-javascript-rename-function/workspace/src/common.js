export * from "./money.js";
export { period } from "./dates.js";
