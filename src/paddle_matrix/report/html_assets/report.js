"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const columns = [...document.querySelectorAll("[data-column]")].map((th) => th.dataset.column);
const LEADING_COLUMNS = 2;

byId("matrix").addEventListener("click", (event) => {
  const cell = event.target.closest("button")?.parentElement;
  if (!cell) return;
  const row = cell.parentElement;
  const column = cell.cellIndex - LEADING_COLUMNS;
  const numbers = data.cells[`${row.sectionRowIndex},${column}`];
  const [summary, log, command] = numbers.map((number) => data.texts[number]);
  byId("cell-title").textContent = `${row.cells[0].textContent} on ${columns[column]}`;
  byId("cell-summary").textContent = summary;
  byId("cell-command").textContent = command;
  byId("cell-log").textContent = log || "(nothing was printed)";
  byId("cell").showModal();
  byId("cell-log").scrollTop = byId("cell-log").scrollHeight;
});
byId("close").addEventListener("click", () => byId("cell").close());

function applyFilters() {
  const wanted = [...document.querySelectorAll("#filters :checked")].map((box) => box.value);
  const text = byId("search").value.trim().toLowerCase();
  for (const item of document.querySelectorAll("[data-name]")) {
    const hasTraits = wanted.every((trait) => trait in item.dataset);
    item.hidden = !(hasTraits && item.dataset.name.includes(text));
  }
  const rows = [...byId("matrix").tBodies[0].rows];
  byId("shown").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} scripts`;
}
byId("filters").addEventListener("input", applyFilters);
applyFilters();
