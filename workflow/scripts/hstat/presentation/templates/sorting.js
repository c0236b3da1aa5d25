// A click on a header sorts its table by that column, and a second click turns the order round.
for (const header of document.querySelectorAll("table.sortable th")) {
  header.addEventListener("click", () => {
    const isNumeric = header.classList.contains("number");
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const names = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const key = (row) => {
      const cell = row.cells[header.cellIndex];
      return isNumeric ? cell?.dataset.value : cell?.textContent || undefined;
    };
    const order = (a, b) => {
      // Empty cells stay last in either order.
      if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
      return sign * (isNumeric ? a - b : names.compare(a, b));
    };
    const body = header.closest("table").tBodies[0];
    body.append(...[...body.rows].sort((a, b) => order(key(a), key(b))));
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  });
}
