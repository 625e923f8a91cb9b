// A click on a heading sorts its table. A search box hides the rows that lack any of its words.
for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;
  headings.forEach((heading, column) => {
    heading.querySelector("button")?.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const compare = heading.classList.contains("number") ? (a, b) => a - b : byText;
      const rows = [...body.rows].map((row) => [row.cells[column].textContent.trim(), row]);
      rows.sort(([a], [b]) => !a - !b || sign * compare(a, b));
      body.replaceChildren(...rows.map(([, row]) => row));
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
    });
  });
}
for (const box of document.querySelectorAll("input[data-table]")) {
  const rows = [...document.getElementById(box.dataset.table).tBodies[0].rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
  });
}
