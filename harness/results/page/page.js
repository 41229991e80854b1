// Our rows and the published ones are sorted apart. An empty cell goes last either way.
for (const heading of document.querySelectorAll(":is(.board, .overview) thead th")) {
  heading.addEventListener("click", () => {
    const column = heading.cellIndex;
    const before = heading.getAttribute("aria-sort");
    const cells = [...heading.closest("table").tBodies[0].rows].map((row) => row.cells[column]);
    const isText = cells.some((cell) => Number.isNaN(Number(cell.dataset.value)));
    const ascending = before ? before === "descending" : isText;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[column].dataset.value);
      if (!a || !b) return !a - !b;
      return (isText ? a.localeCompare(b) : a - b) * (ascending ? 1 : -1);
    };
    for (const body of heading.closest("table").tBodies) body.append(...[...body.rows].sort(compare));
  });
}

// A saved figure has no style sheet, so each shape takes its look along. It is always the light theme's.
const LOOKS = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size", "font-weight"];
for (const button of document.querySelectorAll(".save")) {
  button.addEventListener("click", () => {
    const figure = button.previousElementSibling;
    const copy = figure.cloneNode(true);
    const shapes = [copy, ...copy.querySelectorAll("*")];
    figure.classList.add("light");
    [figure, ...figure.querySelectorAll("*")].forEach((shape, index) => {
      for (const look of LOOKS) shapes[index].setAttribute(look, getComputedStyle(shape).getPropertyValue(look));
    });
    figure.classList.remove("light");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
    link.download = `${button.closest("section").querySelector("h2").textContent} ${figure.getAttribute("aria-label")}.svg`;
    link.click();
  });
}
