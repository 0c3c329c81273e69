import { dayOf, iso, shift, toDate } from "./dates.js";

export class Calendar {
  constructor(holidays) {
    this.holidays = new Set(holidays.map(dayOf).map(iso));
  }

  isClosed(value) {
    const date = toDate(value);
    return date.getUTCDay() % 6 === 0 || this.holidays.has(iso(date));
  }

  firstWorkingDay(from) {
    const date = dayOf(from);
    while (this.isClosed(date)) shift(date, 1);
    return dayOf(date);
  }
}
