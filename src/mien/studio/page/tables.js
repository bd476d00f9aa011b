// The table, gathered from the rows that the server sends. Each set of columns is a file.

import { make } from "./dom.js";

export class Tables {
  #parts = new Map();

  add(header, rows) {
    if (!this.#parts.has(header)) this.#parts.set(header, { whole: new Blob([header]), recent: [] });
    const table = this.#parts.get(header);
    // A browser may move a Blob out of memory, as it cannot a string.
    if (table.recent.push(rows) >= 1000) table.whole = new Blob([table.whole, ...table.recent.splice(0)]);
  }

  download(stem) {
    [...this.#parts.values()].forEach(({ whole, recent }, index) => {
      const href = URL.createObjectURL(new Blob([whole, ...recent], { type: "text/csv" }));
      make("a", { href, download: `${stem}${index ? `-${index + 1}` : ""}.csv` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  }
}
