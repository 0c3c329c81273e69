export const iso = (date) => date.toISOString().slice(0, 10);

export const toDate = (value) => (typeof value === "object" ? value : new Date(value));

export const dayOf = (value) => toDate(iso(toDate(value)));

export function shift(date, days) {
  date.setUTCDate(date.getUTCDate() + days);
  return date;
}

export function endOfMonth(date) {
  return toDate(date.setUTCMonth(date.getUTCMonth() + 1, 0));
}
