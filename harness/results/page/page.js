// Our rows and the published ones are sorted apart. An empty cell goes last either way.
for (const heading of document.querySelectorAll(".board thead th")) {
  heading.addEventListener("click", () => {
    const column = heading.cellIndex;
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : column === 0;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[column].dataset.value);
      if (!a || !b) return !a - !b;
      return (column === 0 ? a.localeCompare(b) : a - b) * (ascending ? 1 : -1);
    };
    for (const body of heading.closest("table").tBodies) body.append(...[...body.rows].sort(compare));
  });
}
