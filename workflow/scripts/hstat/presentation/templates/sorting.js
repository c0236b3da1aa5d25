// A click on a header sorts its table by that column, and a second click turns the order round.
for (const header of document.querySelectorAll("table.sortable th")) {
  header.addEventListener("click", () => {
    const before = header.getAttribute("aria-sort");
    const isAscending = before ? before === "descending" : header.dataset.first === "ascending";
    const names = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const key = (row) => {
      const cell = row.cells[header.cellIndex];
      const value = cell?.dataset.value;
      if (value !== undefined) return Number(value);
      return header.matches(".number") ? undefined : cell?.textContent || undefined;
    };
    const order = (a, b) => {
      // Empty cells stay last in either order.
      if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
      return (isAscending ? 1 : -1) * (typeof a === "number" ? a - b : names.compare(a, b));
    };
    const body = header.closest("table").tBodies[0];
    body.append(...[...body.rows].sort((a, b) => order(key(a), key(b))));
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    header.closest(".scroll").scrollTop = 0;
  });
}
