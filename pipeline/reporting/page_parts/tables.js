// Cells that begin with a number sort by it, the others by their text, and empty ones last.
function compareCells(first, second, direction) {
  const texts = [first, second].map((cell) => cell.firstChild?.textContent ?? "");
  if (!texts[0] || !texts[1]) return !texts[0] - !texts[1];
  const numbers = texts.map(parseFloat);
  return direction * (numbers.some(Number.isNaN) ? naturally(...texts) : numbers[0] - numbers[1]);
}

function makeSortable(table, key) {
  const [headers, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  const sort = () => {
    const by = Number(setting(key)); // a column's number, negative for descending
    const cell = (row) => row.cells[Math.abs(by) - 1];
    const order = cell(rows[0]) ? (a, b) => compareCells(cell(a), cell(b), Math.sign(by)) : () => 0;
    table.tBodies[0].append(...[...rows].sort(order));
    headers.forEach((header, index) => {
      header.ariaSort = { [index + 1]: "ascending", [-index - 1]: "descending" }[by] ?? null;
    });
  };
  headers.forEach((header, index) => {
    const button = element("button", { type: "button" }, header.textContent);
    button.addEventListener("click", () => {
      remember({ [key]: header.ariaSort === "descending" ? index + 1 : -index - 1 });
      sort();
    });
    header.replaceChildren(button);
  });
  onArrival(sort);
}

function addDomainFilter(section) {
  const [rows, key] = [[...section.querySelectorAll("tr[data-domain]")], `${section.id}-domain`];
  const domains = [...new Set(rows.map((row) => row.dataset.domain))];
  if (domains.length < 2) return;
  const select = element("select", { autocomplete: "off" }, new Option("any", ""), domains.map((name) => new Option(name)));
  const filter = () => {
    select.value = domains.includes(setting(key)) ? setting(key) : "";
    for (const row of rows) row.hidden = Boolean(select.value) && row.dataset.domain !== select.value;
  };
  select.addEventListener("input", () => {
    remember({ [key]: select.value });
    filter();
  });
  section.querySelector("p").after(element("label", { class: "control" }, "Domain ", select));
  onArrival(filter);
}

for (const section of document.querySelectorAll("section.run")) {
  addDomainFilter(section);
  section.querySelectorAll("table.data").forEach((table, index) => {
    if (table.tBodies[0].rows.length) makeSortable(table, `${section.id}-sort-${index + 1}`);
  });
}
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
