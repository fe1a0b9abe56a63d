"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(byId("data").textContent);
const headers = all("[data-column]");
const rows = all("#matrix tbody tr");
const LEADING_COLUMNS = 2; // the script and its verdict
let rowLimit = data.pageRows;

function openCell(event) {
  const cell = event.target.closest("button")?.parentElement;
  if (!cell) return;
  const row = cell.parentElement;
  const column = cell.cellIndex - LEADING_COLUMNS;
  const numbers = data.cells[`${row.sectionRowIndex},${column}`];
  const [summary, log, command] = numbers.map((number) => data.texts[number]);
  byId("cell-title").textContent = `${row.cells[0].textContent} on ${headers[column].dataset.column}`;
  byId("cell-summary").textContent = summary;
  byId("cell-command").textContent = command;
  byId("cell-log").textContent = log || "(nothing was printed)";
  byId("cell").showModal();
  byId("cell-log").scrollTop = byId("cell-log").scrollHeight;
}

// Shows the rows that match, up to the limit, and the details of their scenarios.
function filterRows() {
  const traits = all("#filters input:checked").map((box) => box.value);
  const choices = all("select[data-rows]").filter((select) => select.value);
  const text = byId("search").value.trim().toLowerCase();
  const matching = rows.filter(
    ({ dataset }) =>
      dataset.name.includes(text) &&
      traits.every((trait) => trait in dataset) &&
      choices.every((select) => dataset[select.dataset.rows] === select.value),
  );
  const shown = new Set(matching.slice(0, rowLimit));
  const sections = new Set([...shown].map((row) => row.dataset.section));
  for (const row of rows) row.hidden = !shown.has(row);
  for (const section of all("section.scenario")) section.hidden = !sections.has(section.id);
  byId("shown").value = `${matching.length} of ${rows.length} scripts`;
  byId("more").hidden = shown.size === matching.length;
  byId("more").textContent = `Showing the first ${shown.size}. Show more`;
}

// Hides the columns that lack a chosen value, by one style rule and not cell by cell.
function filterColumns() {
  const choices = all("select[data-columns]").filter((select) => select.value);
  const selectors = [];
  headers.forEach((header, number) => {
    const values = JSON.parse(header.dataset.values);
    header.hidden = choices.some((select) => values[select.dataset.columns] !== select.value);
    if (header.hidden) selectors.push(`#matrix td:nth-child(${LEADING_COLUMNS + number + 1})`);
  });
  byId("hidden-columns").textContent = selectors.length ? `${selectors} { display: none }` : "";
  for (const group of all("#matrix .group")) {
    const own = headers.filter((h) => h.dataset.group === group.dataset.group && !h.hidden);
    group.hidden = !own.length;
    group.colSpan = own.length || 1;
  }
}

// A link to a scenario that a filter or the limit hides brings it back.
function reveal(event) {
  const section = event.target.hash && byId(event.target.hash.slice(1));
  if (section) section.hidden = false;
}

byId("matrix").addEventListener("click", openCell);
byId("close").addEventListener("click", () => byId("cell").close());
byId("bugs")?.addEventListener("click", reveal);
byId("filters").addEventListener("input", () => {
  rowLimit = data.pageRows;
  filterRows();
  filterColumns();
});
byId("more").addEventListener("click", () => {
  rowLimit *= 2;
  filterRows();
});
filterRows();
filterColumns();
