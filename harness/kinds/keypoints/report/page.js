const tools = document.querySelector(".tools");
const [search, toggle, status] = tools.children;
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const lists = [...document.querySelectorAll("details")].map((details) => ({
  details,
  items: [...details.querySelectorAll("li")].map((item) => [item, plain(item.querySelector("q").textContent)]),
}));

search.addEventListener("input", () => {
  const words = plain(search.value).split(/\s+/).filter(Boolean);
  const found = new Set();
  for (const { details, items } of lists) {
    for (const [item, text] of items) {
      item.hidden = !words.every((word) => text.includes(word));
      if (!item.hidden) found.add(text);
    }
    details.open = words.length > 0 && items.some(([item]) => !item.hidden);
    details.hidden = words.length > 0 && !details.open;
  }
  status.textContent = words.length ? `${found.size} found` : "";
  toggle.textContent = words.length ? "Close all" : "Open all";
});

toggle.addEventListener("click", () => {
  const open = toggle.textContent === "Open all";
  for (const { details } of lists) details.open = open;
  toggle.textContent = open ? "Close all" : "Open all";
});

// Without scripts the points still open, and only the search is missing.
tools.hidden = false;
