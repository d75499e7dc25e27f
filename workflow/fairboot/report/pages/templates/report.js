"use strict";

const every = (selector, root = document) => [...root.querySelectorAll(selector)];
const byText = new Intl.Collator("en").compare;

// What a cell shows, as words and numbers in turn. It is empty if there is nothing to sort by.
function sortKey(cell) {
  const text = cell.textContent.trim();
  if (!cell.matches(".number, .bar")) {
    return text ? text.split(/(\d+(?:\.\d+)?)/).map((part, at) => (at % 2 ? +part : part)) : [];
  }
  const [, mark = "", shown] = text.match(/^(✓ |no )?(?:< )?([-−+]?(?:∞|\d[\d,.]*))/) ?? [];
  const digits = shown?.replace("−", "-").replace("∞", "Infinity").replaceAll(",", "");
  // A bar, or a word such as "highest", stands for its value. That also breaks ties.
  const value = parseFloat(cell.dataset.value);
  const number = shown ? parseFloat(digits) : value;
  return isNaN(number) ? [] : [mark, number, "", isNaN(value) ? number : value];
}

function compare(a, b) {
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    const order = at % 2 ? (a[at] > b[at]) - (a[at] < b[at]) : byText(a[at], b[at]);
    if (order) return order;
  }
  return a.length - b.length;
}

// A long table shows its first rows until asked for all; on paper it is always whole.
function fold(grid) {
  const most = matchMedia("(max-width: 44rem)").matches ? 6 : Number(grid.dataset.most ?? 24);
  const rows = every("tbody tr:not([hidden])", grid);
  const button = grid.querySelector(".more");
  const whole = grid.classList.contains("whole");
  rows.forEach((row, at) => row.classList.toggle("beyond", !whole && at >= most));
  button.hidden = rows.length <= most;
  button.textContent = whole ? `Show the first ${most} rows` : `Show all ${rows.length} rows`;
  grid.classList.toggle("empty", rows.length === 0);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  // Cells without a value go last in either direction.
  rows.sort(([a], [b]) => !a.length - !b.length || sign * compare(a, b));
  body.append(...rows.map(([, row]) => row));
  fold(heading.closest(".grid"));
}

function choose() {
  const chosen = every("#choice select").filter((menu) => menu.value);
  for (const part of every("[data-dataset], [data-model], [data-group]")) {
    part.hidden = chosen.some(
      (menu) => part.dataset[menu.name]?.split(" ").includes(menu.value) === false,
    );
  }
  // Each kind of figure keeps one in view.
  for (const kind of chosen.length ? every(".figures") : []) {
    const left = every("details:not([hidden])", kind);
    if (left.length && !left.some((details) => details.open)) left[0].open = true;
  }
  document.querySelector("#choice")?.classList.toggle("active", chosen.length > 0);
  every(".grid").forEach(fold);
}

function enlarge(button, isLarge) {
  button.setAttribute("aria-pressed", isLarge);
  button.closest("figure").classList.toggle("enlarged", isLarge);
}

for (const heading of every("th")) {
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    sortBy(heading);
  });
}
for (const grid of every(".grid")) {
  grid.querySelector(".more").addEventListener("click", () => {
    grid.classList.toggle("whole");
    fold(grid);
  });
}
for (const button of every(".zoom")) {
  button.addEventListener("click", () => enlarge(button, !button.closest(".enlarged")));
  button.addEventListener("keydown", (event) => event.key === "Escape" && enlarge(button, false));
}
choose();
addEventListener("change", choose);
// On Back, a browser puts the menus as they were, and sends no "change".
addEventListener("pageshow", () => setTimeout(choose));

// Paper cannot be unfolded. With every part open, a term needs only its first explanation.
addEventListener("beforeprint", () => {
  for (const details of every("details:not([open])")) {
    details.classList.add("opened-to-print");
    details.open = true;
  }
  const explained = new Set();
  for (const term of every(".terms dt").filter((term) => !term.closest("[hidden]"))) {
    term.parentElement.classList.toggle("repeated", explained.has(term.textContent));
    explained.add(term.textContent);
  }
});
addEventListener("afterprint", () => {
  for (const details of every(".opened-to-print")) {
    details.classList.remove("opened-to-print");
    details.open = false;
  }
});
