// Saves a table as a file for a spreadsheet.

import { h } from "./dom.js";

/** Where a spreadsheet could see a formula start, as in internal/sheet. Some split cells at semicolons or tabs. */
const formula = /(^|[;\t\r\n])([\s"]*[=+\-@])/g;

/** @param {string | number} value */
function cell(value) {
  if (typeof value === "number") return String(Number(value.toFixed(4)));
  const text = value.replace(formula, "$1'$2");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {string} name @param {(string | number)[][]} rows */
export function downloadCSV(name, rows) {
  const url = URL.createObjectURL(new Blob(rows.map((row) => `${row.map(cell).join(",")}\n`), { type: "text/csv;charset=utf-8" }));
  h("a", { href: url, download: name }).dispatchEvent(new MouseEvent("click"));
  // Some browsers read it only once the user has said where it goes.
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
